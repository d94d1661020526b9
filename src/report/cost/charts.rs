//! The charts of the HTML page. Each prints its figures too, so none needs a script or a hover.

use maud::{Markup, html};

use super::sheet::{heat, outlook, store_name};
use crate::model::{Design, Measured};
use crate::proof::Estimate;
use crate::proof::Growth;
use crate::report::{design, printable};
use crate::rules::words::{bytes, days, dollars, figure, percent};

const USES: [&str; 3] = ["writes", "reads", "storage"];

fn width(part: f64, whole: f64) -> String {
    format!("width:{:.2}%", 100.0 * part / whole)
}

pub(super) fn cost(estimate: &Estimate) -> Option<Markup> {
    let stores = estimate.stores.iter().filter_map(|it| Some((it, it.figures.monthly_usd?)));
    let most = stores.clone().map(|(_, usd)| usd).reduce(f64::max).filter(|it| *it > 0.0)?;
    Some(html! {
        figure {
            figcaption {
                "Cost a month"
                @for name in USES { span.key { i class=(name) {} (name) } }
            }
            .bars {
                @for (store, usd) in stores {
                    span { (printable(&store_name(store))) }
                    .track {
                        @for (name, part) in USES.iter().zip(store.usd_by_use) {
                            i class=(name) style=(width(part, most)) title={ (name) ": " (dollars(part)) } {}
                        }
                    }
                    b { (dollars(usd)) }
                }
            }
        }
    })
}

pub(super) fn partition_heat(estimate: &Estimate) -> Option<Markup> {
    let stores = estimate.stores.iter().filter_map(|it| Some((it, it.hottest?)));
    let most = stores.clone().map(|(_, it)| it.share_of_limit).reduce(f64::max)?.max(1.0) * 1.05;
    Some(html! {
        figure {
            figcaption { "Hottest partition at peak" span.key { i.limit {} "the limit" } }
            .bars {
                @for (store, hottest) in stores {
                    @let share = hottest.share_of_limit;
                    span { (printable(&store_name(store))) }
                    .track {
                        i.error[share > 1.0].warning[share > 0.5 && share <= 1.0].cool[share <= 0.5] style=(width(share, most)) {}
                        u style=(width(1.0, most)) {}
                    }
                    b { (heat(hottest)) }
                }
            }
        }
    })
}

/// A bar for each of some labelled parts of a whole.
fn bars(caption: &str, rows: &[(String, f64, String)], whole: f64) -> Option<Markup> {
    let most = rows.iter().map(|it| it.1).reduce(f64::max)?.max(whole).max(1.0);
    Some(html! {
        figure {
            figcaption { (printable(caption)) }
            .bars {
                @for (label, value, spelt) in rows {
                    span { (label) }
                    .track { i.cool style=(width(*value, most)) {} }
                    b { (spelt) }
                }
            }
        }
    })
}

pub(super) fn item_sizes(measured: &Measured) -> Option<Markup> {
    let row = |&(size, items): &(u64, u64)| {
        (format!("up to {}", bytes(size as f64)), items as f64, figure(items as f64))
    };
    bars("Items by size", &measured.item_sizes.iter().map(row).collect::<Vec<_>>(), 0.0)
}

/// For the table and each GSI, the share of its items under each of its largest partition keys.
pub(super) fn key_skew(design: &Design) -> Vec<Markup> {
    const KEYS_SHOWN: usize = 5;
    let chart = |index| {
        let store = design.measured_store(index)?;
        let (items, keys) =
            (store.items.filter(|it| *it > 0)? as f64, store.partition_keys? as f64);
        let row = |label: String, own: f64| (label, own, percent((own / items).min(1.0)));
        let largest = store.largest_keys.iter().take(KEYS_SHOWN).enumerate();
        let mut rows: Vec<_> =
            largest.map(|(nth, it)| row(format!("key {}", nth + 1), *it as f64)).collect();
        if !rows.is_empty() && keys > rows.len() as f64 {
            rows.push(row("average".to_owned(), items / keys));
        }
        bars(
            &format!(
                "Largest partition keys of {}, of {}",
                design::store_name(index),
                figure(keys)
            ),
            &rows,
            items,
        )
    };
    design::stores(design).filter_map(chart).collect()
}

pub(super) fn growth(growth: &Growth, largest_today: f64) -> Markup {
    let (left, right, top, bottom) = (64.0, 460.0, 12.0, 150.0);
    let last_day = growth.points.last().map_or(1.0, |(day, _)| *day);
    let most = growth.largest().max(growth.limit);
    let x = |day: f64| left + (right - left) * day / last_day;
    let y = |size: f64| bottom - (bottom - top) * size / most;
    let points: Vec<_> =
        growth.points.iter().map(|(day, size)| format!("{:.1},{:.1}", x(*day), y(*size))).collect();
    // The top is labelled only where that is clear of the limit's own label.
    let is_far_over = y(growth.limit) - top > 16.0;
    let is_near_zero = bottom - y(growth.limit) < 16.0;
    let sizes = [Some(growth.limit), is_far_over.then_some(most), (!is_near_zero).then_some(0.0)];
    html! {
        figure {
            figcaption { "Fastest-filling item collection" span.key { i.limit {} "the limit" } }
            svg viewBox="0 0 470 172" role="img" aria-label=(outlook(growth, largest_today)) {
                path.axis d={ "M" (left) " " (top) "V" (bottom) "H" (right) } {}
                path.ceiling d={ "M" (left) " " (format!("{:.1}", y(growth.limit))) "H" (right) } {}
                polyline points=(points.join(" ")) {}
                @for size in sizes.into_iter().flatten() {
                    text x=(left - 6.0) y=(format!("{:.1}", y(size) + 4.0)) text-anchor="end" { (bytes(size)) }
                }
                text x=(left) y=(bottom + 16.0) { "today" }
                text x=(right) y=(bottom + 16.0) text-anchor="end" { "in " (days(last_day)) }
            }
        }
    }
}
