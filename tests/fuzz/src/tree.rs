//! Reads an input as YAML and as JSON, and uses every span.

use dynalint::internals::{Node, SourceFile, parse_json, parse_yaml};

pub fn run(data: &[u8]) {
    let file = SourceFile::from_bytes("/file", data.to_vec());
    for parsed in [parse_yaml(&file), parse_json(&file).map(|root| vec![root])] {
        match parsed {
            Ok(documents) => documents.iter().for_each(|it| visit(it, &mut 10_000)),
            Err(problem) => crate::project::show(&[problem]),
        }
    }
}

fn visit(node: &Node, budget: &mut usize) {
    // Aliases share their nodes, so a small tree may have very many paths.
    let Some(left) = budget.checked_sub(1) else { return };
    *budget = left;
    let span = &node.span;
    let removal = span.with_separator();
    std::hint::black_box((span.text(), span.start(), span.end(), span.first_line().text()));
    std::hint::black_box((span.file().edited(removal.range(), ""), node.as_number()));
    let values = node.entries().iter().map(|entry| &entry.value);
    node.items().iter().chain(values).for_each(|child| visit(child, budget));
}
