//! The parts of the review page that show the design itself. They need no figures.

use maud::{Markup, html};

use crate::model::Design;
use crate::report::design::{self, Partition};
use crate::report::{View, printable};
use crate::rules::words;

/// Which functions read and write which table. `designs` are in the order of the page's sections.
pub(super) fn access(designs: &[&Design]) -> Markup {
    let functions = design::access(designs);
    html! {
        @if !functions.is_empty() {
            h2 #functions { "Functions" }
            table.words.stacks {
                thead { tr { th { "function" } th { "reads" } th { "writes" } } }
                @for (function, tables) in &functions {
                    tr {
                        th scope="row" { (printable(function)) }
                        td data-label="reads" {
                            @for (at, own) in tables.iter().filter(|(_, it)| !it.reads.is_empty()) {
                                div {
                                    (link(designs, *at))
                                    @if own.reads.iter().any(Option::is_some) {
                                        " " small { (printable(&words::list(own.reads.iter().map(|it| design::store_name(it.as_deref()))))) }
                                    }
                                }
                            }
                        }
                        td data-label="writes" {
                            @for (at, _) in tables.iter().filter(|(_, it)| it.writes) { div { (link(designs, *at)) } }
                        }
                    }
                }
            }
        }
    }
}

pub(super) fn link(designs: &[&Design], at: usize) -> Markup {
    html! { a href={ "#table-" (at) } { (printable(&designs[at].table.id)) } }
}

pub(super) fn keys(design: &Design) -> Markup {
    let keys = design::keys(design);
    html! {
        h3 { "Keys" }
        .scrolls {
            table.words.stacks[!keys.rows.is_empty()] {
                thead {
                    tr {
                        @if !keys.rows.is_empty() { th { "entity" } }
                        @for (name, terms) in &keys.stores { th { b { (printable(name)) } br; (printable(terms)) } }
                    }
                }
                @for row in &keys.rows {
                    tr {
                        th scope="row" { (printable(&row.entity)) @if !row.volume.is_empty() { br; small { (row.volume) } } }
                        @for (key, (store, _)) in row.keys.iter().zip(&keys.stores) {
                            td data-label=(printable(store)) {
                                @for it in key { div { small { (printable(&it.attribute)) } " " code { (printable(&it.template)) } } }
                            }
                        }
                    }
                }
            }
        }
    }
}

pub(super) fn samples(design: &Design) -> Markup {
    let stores = design::stores(design).map(|it| (it, design::partitions(design, it)));
    let stores: Vec<_> = stores.filter(|(_, it)| !it.is_empty()).collect();
    html! {
        @if !stores.is_empty() { h3 { "Items by partition " small { "made up from the keys" } } }
        @for (index, partitions) in &stores {
            details open[index.is_none()] {
                summary { (printable(&design::store_name(*index))) }
                (items(design, *index, partitions))
            }
        }
    }
}

fn items(design: &Design, index: Option<&str>, partitions: &[Partition]) -> Markup {
    let key = design.table.key_of(index);
    let partition =
        words::list(key.iter().flat_map(|it| it.partition()).filter_map(|it| it.value()));
    let sort = words::list(key.iter().flat_map(|it| it.sort()).filter_map(|it| it.value()));
    let width =
        partitions.iter().flat_map(|it| &it.items).map(|it| it.attributes.len()).max().unwrap_or(0);
    html! {
        .scrolls {
            table.words.items {
                thead {
                    tr {
                        th { (printable(&partition)) }
                        @if !sort.is_empty() { th { (printable(&sort)) } }
                        th { "entity" }
                        @if width > 0 { th colspan=(width) { "attributes" } }
                    }
                }
                @for Partition { key, items } in partitions {
                    tbody {
                        @for (nth, item) in items.iter().enumerate() {
                            tr {
                                @if nth == 0 { td.key-cell rowspan=(items.len()) { code { (printable(key)) } } }
                                @if !sort.is_empty() { td.key-cell { code { (printable(&item.sort_key)) } } }
                                td { (printable(&item.entity)) }
                                @for (name, value) in &item.attributes { td { small { (printable(name)) } br; (printable(value)) } }
                                @if item.attributes.len() < width { td colspan=(width - item.attributes.len()) {} }
                            }
                        }
                    }
                }
            }
        }
    }
}

pub(super) fn requests(design: &Design, view: View<'_>) -> Markup {
    let rows = design::requests(design);
    html! {
        @if !rows.is_empty() {
            h3 { "Patterns and calls" }
            table.words.stacks {
                thead { tr { th { "pattern or call" } th { "request" } th { "key condition" } th { "entity" } } }
                @for row in &rows {
                    tr {
                        th scope="row" { (printable(row.pattern)) br; small { (view.place(row.span)) } }
                        td data-label="request" { div { (row.operation) " " small { (printable(&row.store)) } } }
                        td data-label="key" {
                            @for test in &row.key { div { code { (printable(test)) } } }
                            @if !row.rest.is_empty() { div { small { (printable(&row.rest)) } } }
                        }
                        td data-label="entity" { (printable(&row.entities)) }
                    }
                }
            }
        }
    }
}
