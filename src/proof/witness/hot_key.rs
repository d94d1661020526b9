//! One second of peak traffic on the busiest value of a partition key.

use super::{Witness, sealed::Sealed};
use crate::config::Config;
use crate::engine::{Access, Charge, Focus, Gauge, KeySchema, Limits, Partition, Pin, Value};
use crate::model::{self, Attribute, Design, Entity, Operation, Pattern, Share, Step};
use crate::proof::ReplayContext;
use crate::proof::item_group::{
    self, ItemGroup, Serials, is_among, nested_shares, partition_fields,
};
use crate::proof::sandbox::{Sandbox, TestTable};
use crate::proof::scenario::ScenarioBuilder;
use crate::proof::{Fix, ProofKind, bounds, sample, tidy};
use crate::source::{Span, Text};

/// The most key values that are tried, besides the commonest, of those that patterns name.
const MAX_SUSPECTS: usize = 32;

pub struct HotKey {
    /// A GSI, or `None` for the table with its LSIs.
    pub index: Option<Text>,
    /// Entities whose partition keys have the same template.
    pub entities: Vec<Text>,
    pub access: Access,
}

/// Units a second on one partition.
pub struct Heat {
    pub asked: f64,
    pub served: f64,
    pub limit: f64,
    /// Why splitting the partition would not bring it under the limit, if it would not.
    pub pin: Option<Pin>,
    /// The fields of the key whose values the design names.
    pub named_values: Vec<(Text, Text)>,
    /// Busiest first.
    pub sources: Vec<Source>,
}

/// One step's part of the load on the partition.
pub struct Source {
    pub pattern: Text,
    pub span: Span,
    pub runs_per_second: f64,
    pub units_per_second: f64,
}

impl Heat {
    /// The part of this traffic that the partition takes without throttling.
    pub fn sustainable_share(&self) -> f64 {
        self.served / self.asked
    }

    pub fn is_over_limit(&self) -> bool {
        self.asked > self.limit && self.served < self.asked
    }
}

impl Sealed for HotKey {}

impl Witness for HotKey {
    type Reading = Heat;

    fn kind(&self) -> ProofKind {
        ProofKind::Modelled
    }

    fn is_out_of_reach(&self, design: &Design, _: &[Fix], _: &Config) -> bool {
        self.is_surely_cool(design)
    }

    fn replay(&self, design: &Design, context: &ReplayContext<'_>) -> Option<Heat> {
        let heats = self
            .suspects(design)?
            .into_iter()
            .filter_map(|named| self.heat_of(design, context, named));
        heats.reduce(|hottest, heat| if heat.asked > hottest.asked { heat } else { hottest })
    }

    /// Half the limit leaves room for uneven seconds.
    fn shows_fault(&self, heat: &Heat) -> bool {
        heat.asked > heat.limit / 2.0
    }

    fn measure(&self, before: &Heat, after: &Heat) -> (&'static str, [f64; 2]) {
        ("units a second on the hottest partition", [before.asked, after.asked])
    }

    fn estimate(&self, before: &Heat) -> Option<u64> {
        Some((before.asked / (before.limit / 2.0)).ceil() as u64)
    }
}

impl HotKey {
    /// The steps whose traffic can land on the key.
    pub fn steps<'a>(&self, design: &'a Design) -> impl Iterator<Item = (&'a Pattern, &'a Step)> {
        design.steps().filter(move |(_, step)| {
            let global_index = step
                .index_name()
                .filter(|name| design.table.index(name).is_none_or(model::Index::is_global));
            step.operation.access() == self.access
                && (self.access == Access::Write || global_index == self.index.as_deref())
                && self.entities.iter().any(|entity| step.touches(entity))
        })
    }

    /// Whether even the most that the steps could ask of one value is under half the limit.
    pub(in crate::proof) fn is_surely_cool(&self, design: &Design) -> bool {
        let Some(key) = design.table.key_of(self.index.as_deref()) else { return false };
        let most_share = |entity: &Entity, step: &Step| {
            let fields = entity.fields_of(key.partition().filter_map(|it| it.value()));
            let conditions = entity.keys.iter().flat_map(|it| &it.when);
            let named = step.set.iter().chain(step.by.iter().flatten()).chain(conditions);
            let is_named =
                named.filter(|it| it.value.is_some()).any(|it| is_among(&it.attribute, &fields));
            if is_named || step.hottest.is_some() || !step.across.is_empty() {
                return 1.0;
            }
            let unlisted = fields.iter().filter(|it| it.values.is_empty());
            // An update that changes the field meets the value as it leaves and as it arrives.
            unlisted.map(|it| 2.0 * traffic_share(entity, it, None, step)).fold(1.0, f64::min)
        };
        let most = |(pattern, step): (&Pattern, &Step)| {
            let shares = design.entities_of(step).into_iter().map(|it| most_share(it, step));
            Some(
                pattern.peak?
                    * shares.fold(0.0, f64::max)
                    * bounds::most_units_per_run(design, step),
            )
        };
        let asked: f64 = self.steps(design).filter_map(most).sum();
        asked <= Limits::default().partition_units(self.access) / 2.0
    }

    /// Key values worth trying, each as the fields that do not take their commonest value.
    fn suspects(&self, design: &Design) -> Option<Vec<Vec<(Text, Text)>>> {
        let key = design.table.key_of(self.index.as_deref())?;
        let lead = design.entity(self.entities.first()?)?;
        let mut suspects = vec![Vec::new()];
        for field in lead.fields_of(key.partition().filter_map(|name| name.value())) {
            let bindings = self
                .steps(design)
                .flat_map(|(_, step)| step.set.iter().chain(step.by.iter().flatten()));
            let named =
                bindings.filter(|it| it.attribute == field.name).filter_map(|it| it.value.as_ref());
            let entities = self.entities.iter().filter_map(|name| design.entity(name));
            let commonest =
                entities.filter_map(|it| Some(&it.attribute(&field.name)?.values.first()?.0));
            let mut values: Vec<_> = named.chain(commonest).collect();
            values.sort_unstable();
            values.dedup();
            values.retain(|value| field.values.first().is_none_or(|(first, _)| first != *value));
            let with_value = |value: &Text| {
                suspects
                    .iter()
                    .map(|it| [it.as_slice(), &[(field.name.clone(), value.clone())]].concat())
                    .collect::<Vec<_>>()
            };
            let more: Vec<_> = values.into_iter().take(MAX_SUSPECTS).flat_map(with_value).collect();
            suspects.extend(more);
            suspects.truncate(MAX_SUSPECTS);
        }
        Some(suspects)
    }

    fn heat_of(
        &self,
        design: &Design,
        context: &ReplayContext<'_>,
        named: Vec<(Text, Text)>,
    ) -> Option<Heat> {
        let mut sandbox = context.sandbox();
        let test_table = sandbox.create_around(design, self.index.as_deref())?;
        let target = Target::new(self, &test_table, &named)?;
        let mut sources = Vec::new();
        let mut pin = None;
        for (pattern, step) in self.steps(design) {
            let Some(peak) = pattern.peak else { continue };
            let asked_before = sandbox.database.demand(&target.gauge, self.access).asked;
            for scenario in ScenarioBuilder::new(&test_table, pattern, step)
                .scenarios(&target.groups(step, false))
            {
                let offer = |sandbox: &mut Sandbox| {
                    sandbox
                        .offer(
                            &scenario.request,
                            peak * scenario.weight,
                            Focus::Only(&target.gauge),
                        )
                        .ok()
                };
                let charges = sandbox
                    .stage(&test_table, &scenario, offer)
                    .map(|it| it.response.consumed.0)
                    .unwrap_or_default();
                pin = pin.or_else(|| {
                    Pin::of(
                        &test_table.schema,
                        &[charges.iter().find(|it| target.gauge.meets(it))?],
                    )
                });
            }
            let units_per_second =
                tidy(sandbox.database.demand(&target.gauge, self.access).asked - asked_before);
            if units_per_second > 0.0 {
                sources.push(Source {
                    pattern: pattern.name.clone(),
                    span: step.span.clone(),
                    runs_per_second: peak,
                    units_per_second,
                });
            }
        }
        sources.sort_by(|a, b| b.units_per_second.total_cmp(&a.units_per_second));
        let demand = sandbox.database.demand(&target.gauge, self.access);
        let (asked, limit) = (tidy(demand.asked), sandbox.limits().partition_units(self.access));
        let pin =
            (asked > limit).then(|| pin.or_else(|| self.pin(&mut sandbox, &target))).flatten();
        Some(Heat {
            asked,
            served: tidy(demand.served),
            limit,
            pin,
            named_values: target.named_values,
            sources,
        })
    }

    /// Samples a few requests of each step to see where in the sort key they land. A split cannot
    /// help if the steps that stay at one place pass the limit by themselves.
    fn pin(&self, sandbox: &mut Sandbox, target: &Target<'_>) -> Option<Pin> {
        let test_table = target.test_table;
        let mut places: Vec<(_, f64)> = Vec::new();
        for (pattern, step) in self.steps(test_table.design) {
            let groups = target.groups(step, true);
            let (Some(peak), Some(first)) = (pattern.peak, groups.first()) else { continue };
            let templates: Vec<_> =
                target.key.sort.iter().map(|it| first.entity.template_of(&it.name)).collect();
            // For each sample, every charge on the key with the requests a second that make it.
            let turns: Vec<Vec<(Charge, f64)>> = (0..Pin::SAMPLES)
                .map(|n| {
                    let scenarios = ScenarioBuilder {
                        serials: Serials::nth(n),
                        ..ScenarioBuilder::new(test_table, pattern, step)
                    }
                    .scenarios(&groups);
                    let charges = scenarios.iter().flat_map(|scenario| {
                        sandbox
                            .charges(test_table, scenario)
                            .0
                            .into_iter()
                            .map(|it| (it, peak * scenario.weight))
                    });
                    charges.filter(|(charge, _)| target.gauge.meets(charge)).collect()
                })
                .collect();
            for (leg, (charge, rate)) in turns[0].iter().enumerate() {
                let stream: Vec<_> =
                    turns.iter().filter_map(|serials| Some(&serials.get(leg)?.0)).collect();
                let Some(pin) = Pin::of(&test_table.schema, &stream) else { continue };
                let place = (pin, templates.clone());
                match places.iter_mut().find(|(known, _)| *known == place) {
                    Some((_, units)) => *units += charge.units * rate,
                    None => places.push((place, charge.units * rate)),
                }
            }
        }
        let limit = sandbox.limits().partition_units(self.access);
        places.into_iter().find(|(_, units)| tidy(*units) > limit).map(|((pin, _), _)| pin)
    }
}

/// One value of the partition key.
struct Target<'a> {
    witness: &'a HotKey,
    test_table: &'a TestTable<'a>,
    key: &'a KeySchema,
    /// Each field's value, and true if the design names that value. Otherwise it stands for the
    /// busiest.
    values: Vec<(Text, Value, bool)>,
    named_values: Vec<(Text, Text)>,
    gauge: Gauge,
}

impl<'a> Target<'a> {
    fn new(
        witness: &'a HotKey,
        test_table: &'a TestTable<'a>,
        named: &[(Text, Text)],
    ) -> Option<Self> {
        let key = test_table.key(witness.index.as_deref())?;
        let lead = test_table.design.entity(witness.entities.first()?)?;
        let mut group = ItemGroup::with_key(lead, key);
        let (mut values, mut named_values) = (Vec::new(), Vec::new());
        for field in partition_fields(lead, key) {
            let chosen = named
                .iter()
                .find(|(name, _)| *name == field.name)
                .map(|(_, text)| sample::literal(field, text));
            let chosen = group.value_of(&field.name).cloned().or(chosen);
            let is_named = chosen.is_some() || !field.values.is_empty();
            let value = chosen.unwrap_or_else(|| sample::nth(field, 0));
            named_values
                .extend(is_named.then(|| (field.name.clone(), sample::spell(&value).into())));
            group.narrow(field, value.clone(), 1.0);
            values.push((field.name.clone(), value, is_named));
        }
        let item = sample::item(test_table, lead, &group.member(|_| 0), 0);
        let partition = Partition {
            table: test_table.schema.name.clone(),
            global_index: witness
                .index
                .as_ref()
                .and_then(|name| Some(test_table.index(name)?.name.clone())),
            key: key
                .partition
                .iter()
                .map(|it| item.get(&it.name)?.as_scalar().cloned())
                .collect::<Option<_>>()?,
        };
        Some(Self {
            witness,
            test_table,
            key,
            values,
            named_values,
            gauge: Gauge::Partition(partition),
        })
    }

    /// For each of a step's entities, its items under this value. `at_one_place` narrows them
    /// further, to the busiest stretch of the sort key.
    fn groups(&self, step: &Step, at_one_place: bool) -> Vec<ItemGroup<'a>> {
        let names = step.entities.iter().filter(|name| self.witness.entities.contains(name));
        names
            .filter_map(|name| self.group(self.test_table.design.entity(name)?, step, at_one_place))
            .collect()
    }

    fn group(&self, entity: &'a Entity, step: &Step, at_one_place: bool) -> Option<ItemGroup<'a>> {
        let addressed =
            self.test_table.key(step.index_name()).unwrap_or(&self.test_table.schema.key);
        let is_read = self.witness.access == Access::Read;
        let mut fields = partition_fields(entity, self.key);
        // A Scan spreads over all partition keys, so it loads one only if that is the only key.
        if step.operation == Operation::Scan && !fields.is_empty() {
            return None;
        }
        let mut group = ItemGroup::with_key(entity, if is_read { addressed } else { self.key });
        if is_read {
            group = group.given();
        }
        let partition_width = fields.len();
        if at_one_place {
            let is_bounded = |field: &&Attribute| {
                field.traffic_share().is_some_and(|it| it > 0.0)
                    && (!field.rising || field.period_seconds().is_some())
            };
            let sort = item_group::sort_fields(entity, self.key)
                .into_iter()
                .filter(|it| !is_among(&it.name, &fields));
            fields.extend(sort.take_while(is_bounded).collect::<Vec<_>>());
        }

        let value_of =
            |field: &Attribute| match self.values.iter().find(|(name, ..)| *name == field.name) {
                Some((_, value, is_named)) => (value.clone(), *is_named),
                None => group
                    .value_of(&field.name)
                    .map_or_else(|| (sample::nth(field, 0), false), |it| (it.clone(), true)),
            };
        let values: Vec<_> = fields.iter().map(|field| value_of(field).0).collect();
        let mut shares = nested_shares(&fields, |field| {
            let (value, is_named) = value_of(field);
            traffic_share(entity, field, is_named.then(|| sample::spell(&value)).as_deref(), step)
        });
        let addressed_fields = partition_fields(entity, addressed);
        let partition = &mut shares[..partition_width];
        match step.hottest {
            Some(model::Heat::Share(share))
                if fields[..partition_width]
                    .iter()
                    .all(|it| is_among(&it.name, &addressed_fields)) =>
            {
                partition.fill(1.0);
                partition.iter_mut().take(1).for_each(|first| *first = share);
            }
            _ => spread_across(&fields, partition, step),
        }
        for ((field, value), share) in fields.into_iter().zip(values).zip(shares) {
            if group.value_of(&field.name).is_some_and(|wanted| *wanted != value) {
                return None;
            }
            // A read targets items that exist, so a rarely present attribute does not reduce its
            // traffic.
            let share = if is_read { share / field.present.max(f64::MIN_POSITIVE) } else { share };
            if group.value_of(&field.name).is_none() {
                group.narrow(field, value, share);
            }
        }
        Some(group.with_cost_variety(&self.test_table.schema))
    }
}

/// The share of a step's traffic in which a field has a named value, or else its busiest.
fn traffic_share(entity: &Entity, field: &Attribute, named: Option<&str>, step: &Step) -> Share {
    let other_value =
        named.filter(|value| field.values.first().is_none_or(|(first, _)| first != value));
    let share = match (step.hottest, other_value) {
        (Some(model::Heat::Even), _) => field.value_count().map(f64::recip),
        (_, Some(value)) => field.share_of(value),
        (_, None) => {
            // With few items, the busiest gets at least an even share of the traffic.
            let creates = step.operation == Operation::Put && step.replaces < 1.0;
            field
                .traffic_share()
                .or(entity.count.filter(|_| !creates).map(|it| it.max(1.0).recip()))
        }
    };
    share.unwrap_or(0.0)
}

/// The requests of one run each go to another value of the fields that they enumerate.
fn spread_across(fields: &[&Attribute], shares: &mut [Share], step: &Step) {
    let enumerated: Vec<_> =
        (0..shares.len()).filter(|at| step.across.contains(&fields[*at].name)).collect();
    let values: f64 =
        enumerated.iter().map(|at| fields[*at].value_count().unwrap_or(1.0)).product();
    for (nth, at) in enumerated.into_iter().enumerate() {
        shares[at] = if nth == 0 { values.max(step.requests).recip() } else { 1.0 };
    }
}
