//! What lists and maps do in every language.

use crate::interpret::{
    Arguments, Condition, Count, Element, Facts, Interpreter, Kind, Site, UseKind, Value,
};
use crate::syntax::Lookup;

const MAX_COPIED: usize = 48;

#[derive(Clone, Copy)]
pub(super) enum View {
    Keys,
    Values,
    Pairs,
}

pub(super) fn view(run: &mut Interpreter<'_>, map: &Value, view: View) -> Value {
    let pairs = run.pairs(map);
    let element = |(key, entry): (Value, Element)| match view {
        View::Keys => Element { value: key, ..entry },
        View::Values => entry,
        View::Pairs => Element { value: run.list([key, entry.value.clone()]), ..entry },
    };
    let elements = pairs.into_iter().map(element).collect();
    run.list_of(elements)
}

pub(super) fn from_pairs(run: &mut Interpreter<'_>, pairs: &Value, site: Site) -> Value {
    let (map, pairs) = (run.map([]), run.elements(pairs));
    for pair in pairs {
        run.when(pair.when, |run| {
            let [key, value] = [0.0, 1.0]
                .map(|at| run.access(&pair.value, &Value::number(at), Lookup::Plain, site));
            // One element that stands for many has a key for each.
            let key = if pair.count == Count::One { key } else { varied(run, key) };
            run.store(&map, &key, value, site);
        });
    }
    map
}

fn varied(run: &mut Interpreter<'_>, key: Value) -> Value {
    if key.leaves().all(|it| it.as_key().is_none()) { key } else { run.computed(&[key]) }
}

pub(super) fn copy(run: &mut Interpreter<'_>, list: &Value) -> Value {
    let elements = run.elements(list);
    run.list_of(elements)
}

/// Each element as a list of its value and its position, which is unknown after any that may be missing.
pub(super) fn numbered(run: &mut Interpreter<'_>, list: &Value, first: f64) -> Vec<Element> {
    let (mut elements, mut position) = (run.elements(list), Value::number(first));
    for element in &mut elements {
        if element.count != Count::One {
            position = run.computed_as(&[], Facts::of(Kind::Number));
        }
        element.value = run.list([element.value.clone(), position.clone()]);
        let next =
            run.binary(crate::syntax::Binary::Add, &position, &Value::number(1.0), Site::default());
        position = run.narrowed(Value::either(element.when, next, position));
    }
    elements
}

/// Calls a function with each element and its position, and gives the elements with the results.
pub(super) fn apply(
    run: &mut Interpreter<'_>,
    list: &Value,
    function: &Value,
    site: Site,
) -> Vec<(Value, Element)> {
    let (elements, takes_position) =
        (numbered(run, list, 0.0), !run.is_python() && !run.is_typed());
    let results =
        run.for_each(&elements, &mut |run, pair| {
            let [element, position] = [0, 1].map(|at| run.element_at(&pair, at));
            let given = [element.clone(), position, list.clone()]
                .into_iter()
                .take(if takes_position { 3 } else { 1 });
            let result = if function.is_nothing() {
                element.clone()
            } else {
                run.call(function, &Arguments::new(given, site))
            };
            run.list([element, result])
        });
    let mut split = Vec::new();
    for pair in results {
        run.when(pair.when, |run| {
            split.push((
                run.element_at(&pair.value, 0),
                Element { value: run.element_at(&pair.value, 1), ..pair.clone() },
            ))
        });
    }
    split
}

pub(super) fn mapped(
    run: &mut Interpreter<'_>,
    list: &Value,
    function: &Value,
    site: Site,
) -> Value {
    let results = apply(run, list, function, site).into_iter().map(|(_, result)| result).collect();
    run.list_of(results)
}

/// The elements for which a function's result is `wanted` in a test.
pub(super) fn filtered(
    run: &mut Interpreter<'_>,
    list: &Value,
    function: &Value,
    wanted: bool,
    site: Site,
) -> Value {
    let results = apply(run, list, function, site);
    let keep = |(value, result): (Value, Element)| {
        let passes = run.truth(&result.value).is(wanted);
        let tested = run.simplified(passes);
        run.note_tested(tested, UseKind::Decides);
        Element { value, when: run.all([result.when, passes]), count: result.count }
    };
    let kept = results.into_iter().map(keep).filter(|it| it.when != Condition::FALSE).collect();
    run.list_of(kept)
}

/// The elements of each element that is a list, and each other element itself.
pub(super) fn flattened(run: &mut Interpreter<'_>, list: &Value) -> Value {
    let mut flat = Vec::new();
    for outer in run.elements(list) {
        let as_list = outer.value.map_leaves(&mut |it| match it {
            Value::Unknown(hole) if hole.facts.kind == Kind::Any && !hole.is_element() => {
                it.clone()
            }
            _ if run.is_list(it) => it.clone(),
            _ => run.list([it.clone()]),
        });
        for inner in run.elements(&as_list) {
            let count = if outer.count == Count::One { inner.count } else { Count::ANY };
            flat.push(Element { when: run.all([outer.when, inner.when]), count, ..inner });
        }
    }
    run.list_of(flat)
}

pub(super) fn reduced(
    run: &mut Interpreter<'_>,
    list: &Value,
    function: &Value,
    start: Option<Value>,
    site: Site,
) -> Value {
    let (start, list) = match start {
        Some(start) => (start, list.clone()),
        None => (run.element_at(list, 0), run.slice(list, &Value::number(1.0), &Value::Undefined)),
    };
    let (state, key, elements) =
        (run.map([("total", start)]), Value::text("total"), numbered(run, &list, 0.0));
    run.for_each(&elements, &mut |run, pair| {
        let given =
            [run.member(&state, "total"), run.element_at(&pair, 0), run.element_at(&pair, 1)];
        let next = run.call(function, &Arguments::new(given, site));
        run.store(&state, &key, next, site);
        Value::Undefined
    });
    run.member(&state, "total")
}

/// The elements in an order that is not known, unless they are plain texts in their own order.
pub(super) fn sorted(
    run: &mut Interpreter<'_>,
    list: &Value,
    by: &Value,
    site: Site,
) -> Vec<Element> {
    let mut elements = run.elements(list);
    if by.is_nothing() && elements.iter().all(|it| it.value.as_str().is_some()) {
        elements.sort_by(|a, b| a.value.as_str().cmp(&b.value.as_str()));
        return elements;
    }
    if !by.is_nothing() {
        run.for_each(&elements, &mut |run, it| {
            run.call(by, &Arguments::new([it.clone(), it], site))
        });
    }
    let is_single = elements.len() == 1;
    elements
        .iter_mut()
        .filter(|it| !is_single && it.count == Count::One)
        .for_each(|it| it.count = Count::Many { at_most: Some(1) });
    elements
}

/// Gives a list other elements, on the current path.
pub(super) fn replace(run: &mut Interpreter<'_>, list: &Value, elements: Vec<Element>) {
    let Value::Object(id) = list else { return };
    let (mut kept, born) = (run.heap.get(*id).elements.clone(), run.heap.get(*id).born);
    let (is_own_path, elsewhere) = (born == run.path, !run.path_since(born));
    kept.iter_mut().for_each(|it| {
        it.when = if is_own_path { Condition::FALSE } else { run.logic.and(it.when, elsewhere) };
        it.when = run.manageable(it.when);
    });
    kept.retain(|it| it.when != Condition::FALSE);
    run.spend(kept.len());
    // Each change on a path of its own leaves one more copy of the list.
    if kept.len() > MAX_COPIED {
        let values: Vec<_> = kept.into_iter().chain(elements).map(|it| it.value).collect();
        let element =
            Element { value: run.blurred(&values), when: run.undecided(&[]), count: Count::ANY };
        run.heap.edit(*id).elements = vec![element];
        return;
    }
    run.heap.edit(*id).elements = kept;
    extend(run, list, elements);
}

pub(super) fn extend(run: &mut Interpreter<'_>, list: &Value, elements: Vec<Element>) {
    match list {
        Value::Object(id) => elements.into_iter().for_each(|it| run.append(*id, it)),
        _ => elements.iter().for_each(|it| run.escape(&it.value)),
    }
}

pub(super) fn prepend(run: &mut Interpreter<'_>, list: &Value, mut elements: Vec<Element>) {
    elements.extend(run.elements(list));
    replace(run, list, elements);
}

/// Takes out the first or the last element, and gives it.
pub(super) fn take_end(run: &mut Interpreter<'_>, list: &Value, is_first: bool) -> Value {
    let taken = run.element_at(list, if is_first { 0 } else { -1 });
    let bounds = if is_first {
        [Value::number(1.0), Value::Undefined]
    } else {
        [Value::Undefined, Value::number(-1.0)]
    };
    let rest = run.slice(list, &bounds[0], &bounds[1]);
    let rest = run.elements(&rest);
    replace(run, list, rest);
    taken
}

/// Takes out the elements that equal a value.
pub(super) fn remove(run: &mut Interpreter<'_>, list: &Value, unwanted: &Value) {
    let mut elements = run.elements(list);
    for element in &mut elements {
        let goes = run.equals(&element.value, unwanted, false);
        element.when = run.all([element.when, !goes]);
    }
    replace(run, list, elements);
}

/// The elements as text, with a separator between those that are there.
pub(super) fn joined(
    run: &mut Interpreter<'_>,
    list: &Value,
    separator: &Value,
    site: Site,
) -> Value {
    let (mut parts, mut has_earlier) = (Vec::new(), Condition::FALSE);
    for element in run.elements(list) {
        let text = match element.count {
            Count::One => element.value,
            _ => run.computed_as(&[element.value], Facts::of(Kind::Text)),
        };
        let is_separated = run.all([has_earlier, element.when]);
        let is_nothing = run.condition(&text, &mut |_, it| it.is_nothing().into());
        let is_spelt = run.all([element.when, !is_nothing]);
        parts.extend([
            Value::either(is_separated, separator.clone(), Value::text("")),
            Value::either(is_spelt, text, Value::text("")),
        ]);
        has_earlier = run.any([has_earlier, element.when]);
    }
    let parts: Vec<_> = parts.into_iter().map(|it| run.narrowed(it)).collect();
    run.concatenated(&parts, site)
}

/// A map's value for a key, or a default where it has none.
pub(super) fn get_or(
    run: &mut Interpreter<'_>,
    map: &Value,
    key: &Value,
    default: &Value,
    site: Site,
) -> Value {
    let found = run.access(map, key, Lookup::Plain, site);
    match default {
        Value::Null if found.as_hole().is_some() => found,
        _ => run.or_default(&found, &mut |_| default.clone()),
    }
}

/// A list in parts of some size, of which the first stands for all.
pub(super) fn chunks(run: &mut Interpreter<'_>, list: &Value, size: &Value) -> Value {
    let (value, when) = (run.slice(list, &Value::number(0.0), size), run.has_contents(list));
    run.list_of(vec![Element { value, when, count: Count::ANY }])
}
