//! Follows the guide, block by block.

use crate::support::{Project, repository};

#[test]
fn the_guide_shows_what_its_commands_print() {
    let guide = std::fs::read_to_string(repository().join("docs/guide.md")).unwrap();
    let (project, mut commands) = (Project::new(), 0);
    for (language, body) in
        guide.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
    {
        match language {
            "yaml" => project.write(body.lines().next().unwrap().strip_prefix("# ").unwrap(), body),
            "diff" => {
                let (name, hunk) = body.strip_prefix("# ").unwrap().split_once('\n').unwrap();
                let side = |other| {
                    hunk.lines()
                        .filter(|line| !line.starts_with(other))
                        .map(|line| format!("{}\n", &line[1..]))
                        .collect::<String>()
                };
                assert!(project.read(name).contains(&side('+')), "{name} lacks:\n{}", side('+'));
                project.write(name, project.read(name).replace(&side('+'), &side('-')));
            }
            _ => {
                for session in format!("\n{body}").split("\n$ ").skip(1) {
                    let (command, shown) = session.split_once('\n').unwrap_or((session, ""));
                    commands += 1;
                    if command.starts_with("git ") {
                        project.commit();
                        continue;
                    }
                    let run = project.run(&command.split(' ').skip(1).collect::<Vec<_>>());
                    assert_eq!(
                        (run.stdout + &run.stderr).trim_end(),
                        shown.trim_end(),
                        "{command}"
                    );
                }
            }
        }
    }
    assert!(commands >= 5);
}
