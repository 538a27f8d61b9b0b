//! Rejects engine arguments that would spoil a replay.
//!
//! This check is not a security boundary: the engine cannot reach the host's files or network
//! anyway. It exists because the engine skips an add-on that it cannot open, and would then
//! silently play the demo out of sync.

const FORBIDDEN: [(&str, &str); 7] = [
    ("-iwad", "use --iwad"),
    (
        "-file -merge -nwtmerge -af -as -aa",
        "the engine sees only the files that it is given, so use --pwad",
    ),
    (
        "-deh",
        "the engine sees only the files that it is given, so use --deh",
    ),
    ("-statdump", "use --statdump"),
    ("-playdemo -timedemo", "name the demo after `replay`"),
    ("-record -recordfrom", "a replay records nothing"),
    (
        "-server -privateserver -dedicated -connect -autojoin -query -search -localsearch",
        "a replay has no network",
    ),
];

/// The first argument that is not allowed, with what to do instead.
pub(super) fn find_forbidden(arguments: &[String]) -> Option<(&str, &'static str)> {
    arguments.iter().find_map(|argument| {
        let is_named = |names: &str| names.split(' ').any(|it| it.eq_ignore_ascii_case(argument));
        let (_, advice) = FORBIDDEN.into_iter().find(|(names, _)| is_named(names))?;
        Some((argument.as_str(), advice))
    })
}
