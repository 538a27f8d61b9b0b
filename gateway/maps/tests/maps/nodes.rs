//! The nodes and the blockmap, against rays and against `zdbsp`.

use std::collections::BTreeSet;
use std::process::Command;

use fastrand::Rng;
use tagfrag_placeholder::hall::hall;
use tagfrag_placeholder::model::Model;

use super::build;
use super::level::{Level, Point, crossing, side_of};

/// Boxes and cylinders at any angle, which overlap freely.
fn clutter(seed: u64) -> Vec<u8> {
    let (mut model, mut random) = (Model::room([30.0, 30.0, 6.0]), Rng::with_seed(seed));
    let meshes = [model.unit_box(), model.cylinder(100)];
    for index in 0..60 {
        let (sin, cos) = (random.f64() * 3.0).sin_cos();
        let size = [
            0.02 + 5.0 * random.f64(),
            0.02 + 2.0 * random.f64(),
            7.0 * random.f64().powi(3),
        ];
        let node = model.place(
            "Thing",
            meshes[index % 2],
            [30.0 * random.f64(), 30.0 * random.f64(), 0.0],
            size,
        );
        node["rotation"] = vec![0.0, sin, 0.0, cos].into();
    }
    model.glb()
}

fn rebuilt_by_zdbsp(wad: &[u8]) -> Level {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("ours.wad"), wad).unwrap();
    let program = tagfrag_ops::tools::system_program("zdbsp")
        .unwrap()
        .expect("zdbsp is installed");
    let mut zdbsp = Command::new(program);
    let output = zdbsp
        .current_dir(folder.path())
        .args(["--no-prune", "--warn", "-o", "theirs.wad", "ours.wad"])
        .output()
        .unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(
        output.status.success() && !report.contains("nclosed"),
        "{report}"
    );
    Level::read(&std::fs::read(folder.path().join("theirs.wad")).unwrap())
}

/// The lines of the segs in every subsector that a ray passes through.
fn lines_by_nodes(level: &Level, child: i16, ray: [Point; 2], found: &mut BTreeSet<i16>) {
    let Ok(index) = usize::try_from(child) else {
        let subsector = &level.subsectors[(child & i16::MAX) as usize];
        return found.extend(
            level.segs[subsector[1] as usize..][..subsector[0] as usize]
                .iter()
                .map(|it| it[3]),
        );
    };
    let node = &level.nodes[index];
    let [start, end] = ray.map(|it| side_of(Level::partition(node), it));
    let cut =
        [0, 1].map(|axis| ray[0][axis] + (ray[1][axis] - ray[0][axis]) * start / (start - end));
    let parts = if start * end < 0.0 {
        vec![([ray[0], cut], start), ([cut, ray[1]], end)]
    } else {
        vec![(ray, start + end)]
    };
    for (part, side) in parts {
        lines_by_nodes(level, node[12 + usize::from(side > 0.0)], part, found);
    }
}

fn lines_by_blockmap(level: &Level, point: Point) -> &[i16] {
    let words = &level.blockmap;
    let [column, row] =
        [0, 1].map(|axis| ((point[axis] - f64::from(words[axis])) / 128.0) as usize);
    let list = &words[words[4 + row * words[2] as usize + column] as usize..];
    &list[..list.iter().position(|&it| it == -1).unwrap()]
}

#[test]
fn nodes_and_blockmaps_agree_with_rays_and_with_zdbsp() {
    for seed in 0..6 {
        let model = match seed {
            ..2 => hall(seed, [5, 3], 5000).glb,
            _ => clutter(seed),
        };
        let wad = build(model).wad;
        let (ours, theirs, mut random) = (
            Level::read(&wad),
            rebuilt_by_zdbsp(&wad),
            Rng::with_seed(seed),
        );
        let sizes = [&ours, &theirs].map(|it| it.subsectors.len());
        assert!(10 * sizes[0] < 13 * sizes[1], "{sizes:?}");
        let lines: Vec<_> = ours.lines.iter().map(|it| ours.ends(it)).collect();
        assert!(
            !lines
                .iter()
                .any(|&one| lines.iter().any(|&other| crossing(one, other).is_some())),
            "seed {seed}"
        );

        let (mut inside, mut disputed) = (0, 0);
        for _ in 0..400 {
            let [from, to] = [(); 2].map(|()| [(); 2].map(|()| 960.0 * random.f64()));
            let far = [0, 1].map(|axis| from[axis] + 100.0 * (to[axis] - from[axis]));
            if let Some(sector) = ours.sector_by_ray([from, far]) {
                assert_eq!(ours.sector_by_nodes(from), sector, "seed {seed}, {from:?}");
                // zdbsp rounds the vertices of its splits as it goes, so it may differ next to one.
                (inside, disputed) = (
                    inside + 1,
                    disputed + usize::from(theirs.sector_by_nodes(from) != sector),
                );
            }
            let mut found = BTreeSet::new();
            lines_by_nodes(&ours, ours.nodes.len() as i16 - 1, [from, to], &mut found);
            for (line, share) in (0..)
                .zip(&lines)
                .filter_map(|(line, &ends)| Some((line, crossing([from, to], ends)?)))
            {
                let hit = [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]));
                assert!(found.contains(&line), "seed {seed}, line {line}");
                assert!(
                    lines_by_blockmap(&ours, hit).contains(&line),
                    "seed {seed}, line {line}"
                );
            }
        }
        assert!(
            inside > 300 && disputed <= 1,
            "seed {seed}: {disputed} of {inside}"
        );
    }
}

#[test]
fn the_demo_hall_has_the_same_bytes_on_every_machine() {
    let wad = build(include_bytes!("../../../../verify-project/maps/hall.svg")).wad;
    let fnv = wad.iter().fold(0xcbf2_9ce4_8422_2325_u64, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    // Saves belong to a level's exact bytes, so a release that changes them has to say so.
    assert_eq!(fnv, 0x6975_d053_2f33_9ae9, "{fnv:#x}");
}
