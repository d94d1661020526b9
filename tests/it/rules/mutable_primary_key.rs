use crate::support::{Project, Report, Table, assert_contains};

const RULE: &str = "mutable-primary-key";

fn run(sort_key: &str, score: &str, pattern: &str) -> Report {
    let entity = format!(
        "Player: {{keys: {{SK: '{sort_key}', rank: '{{score:08}}'}}, attributes: {{game: id, id: id, score: {score}}}}}"
    );
    let usage = format!("entities: {{{entity}}}, patterns: {{change: {{{pattern}}}}}");
    Project::of(&Table::new("game SK").gsi("Board", "game rank", "KEYS_ONLY"), &usage).check()
}

#[test]
fn a_field_may_change_in_an_index_key_but_not_in_the_tables() {
    for update in ["set: [score]", "set: {score: 5}", "remove: [score]"] {
        let update = format!("update: Player, {update}");
        assert_eq!(
            run("{score}#{id}", "number", &update).proved(RULE),
            Some(("error", 1.0, 0.0)),
            "{update}"
        );
        assert_eq!(run("{id}", "number", &update).of(RULE), None, "{update}");
    }
    assert_eq!(run("{id}", "number", "update: Player, set: [SK]").severity(RULE), Some("error"));
}

#[test]
fn declaring_a_key_field_mutable_is_enough_and_is_one_finding() {
    let mutable = "{type: number, mutable: true}";
    assert_eq!(run("{score}", mutable, "get: Player").severity(RULE), Some("error"));
    assert_eq!(
        run("{score}", mutable, "update: Player, set: [score]").severity(RULE),
        Some("error")
    );
    assert_eq!(run("{id}", mutable, "get: Player").of(RULE), None);
}

#[test]
fn a_move_is_a_warning() {
    let steps = "steps: [{delete: Player}, {put: Player, set: [score]}]";
    let moved = run("{score}", "number", &format!("moves: true, {steps}"));
    assert_eq!(moved.proved(RULE), Some(("warning", 2.0, 1.0)));
    assert_contains(&moved.words(RULE), "loses or doubles");
    assert_eq!(run("{score}", "number", steps).of(RULE), None);
}

#[test]
fn a_name_is_only_a_guess() {
    let severity =
        |key| Project::of(&Table::new(key), "").check().severity(RULE).map(str::to_owned);
    assert_eq!(
        [severity("id updatedAt"), severity("id createdAt")],
        [Some("note".to_owned()), None]
    );
}
