// The demo's settings for the built-in pages.

export default {
  sections: [
    { route: "", title: "Games", includes: /^(doom|heretic|hexen|strife|(game|wad)\/.*)$/ },
    { route: "doom/control-room", title: "Control room" },
    { route: "arena", title: "Arenas", includes: /^arena\// },
    { route: "recordings", title: "Watch", includes: /^watch\// },
    { route: "leaderboard", title: "Leaderboard", includes: /^race\// },
    { route: "map", title: "Map" },
    { route: "status", title: "Status" },
  ],
  playerFolder: "[default]Doom/Players",
  pauseExpression: "{[default]Doom/Line/Running.AlarmActiveUnackCount} > 0",
};
