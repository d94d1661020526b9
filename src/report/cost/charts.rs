//! The charts of the HTML page. Each prints its figures too, so none needs a script or a hover.

use maud::{Markup, html};

use super::sheet::{heat, outlook, store_name};
use crate::proof::Estimate;
use crate::proof::Growth;
use crate::report::printable;
use crate::rules::words::{bytes, days, dollars};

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
