//! SST from version 3 on, whose components are made of Pulumi's resources.

use super::super::survey::record;
use super::library::{FUNCTION, TableResource, resource};
use crate::interpret::{Arguments, Element, Interpreter, Library, Native, Site, Value};

pub(super) const APPLICATION: &str = "Application";
pub(super) const DYNAMO: &str = "Dynamo";

pub(super) struct Sst;

struct Dynamo(TableResource);

impl Library for Sst {
    fn value(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        ["$app.stage", "$app.name"].contains(&name).then(|| run.setting(name))
    }

    fn call(&self, run: &mut Interpreter<'_>, name: &str, arguments: &Arguments) -> Option<Value> {
        let site = arguments.site;
        match name {
            "$config" => {
                let (config, input) = (arguments.nth(0), Arguments::new([run.unknown()], site));
                let application = run.call_named(&config, "app", &input);
                let removal = run.member(&application, "removal");
                let argument = run.map([("removal", removal)]);
                record(run, APPLICATION, &argument, site);
                Some(run.call_named(&config, "run", &Arguments::new([], site)))
            }
            "sst.aws.Dynamo" => {
                let parts = table_arguments(run, &arguments.nth(1), &arguments.nth(2), site);
                let id = resource(run, DYNAMO, arguments.nth(0), parts, site);
                Some(Value::native(Dynamo(TableResource(id))))
            }
            _ => {
                let component = name.strip_prefix("sst.aws.")?;
                let takes_handler =
                    [".route", ".subscribe"].iter().any(|it| component.ends_with(it));
                add_function(run, arguments, takes_handler, Value::Undefined);
                None
            }
        }
    }
}

impl Native for Dynamo {
    fn member(&self, run: &mut Interpreter<'_>, name: &str) -> Option<Value> {
        match name {
            "nodes" => Some(run.map([("table", Value::native(TableResource(self.0.0.clone())))])),
            _ => self.0.member(run, name),
        }
    }

    fn call(
        &self,
        run: &mut Interpreter<'_>,
        method: Option<&str>,
        arguments: &Arguments,
    ) -> Option<Value> {
        let stream = self.0.member(run, "streamArn").filter(|_| method == Some("subscribe"))?;
        add_function(run, arguments, true, stream);
        Some(run.unknown())
    }
}

/// Records the function among a call's arguments: a map with a handler, or a handler by itself.
fn add_function(
    run: &mut Interpreter<'_>,
    arguments: &Arguments,
    takes_handler: bool,
    stream: Value,
) {
    let mut given = arguments.positional.clone();
    for holder in &arguments.positional {
        for name in ["job", "function"] {
            given.extend(run.may_have(holder, name).then(|| run.member(holder, name)));
        }
    }
    let is_handler =
        |it: &&Value| it.as_str().is_some_and(|it| it.contains('.') && !it.contains(' '));
    let texts = if takes_handler { &given[..] } else { &given[arguments.positional.len()..] };
    let with_settings =
        |it: &&Value| run.may_have(it, "handler") || run.may_have(it, "environment");
    let settings = given.iter().find(with_settings).cloned().unwrap_or_default();
    let handler = texts.iter().rfind(is_handler).cloned();
    let handler = handler.unwrap_or_else(|| run.member(&settings, "handler"));
    if handler.is_nothing() && settings.is_nothing() {
        return;
    }
    let variables = run.member(&settings, "environment");
    let environment = run.map([("variables", variables)]);
    let has_filter = Value::Bool(given.iter().any(|it| run.may_have(it, "filters")));
    let properties = run.map([
        ("handler", handler),
        ("environment", environment),
        ("stream", stream),
        ("hasFilter", has_filter),
    ]);
    resource(run, FUNCTION, arguments.nth(0), [properties, Value::Undefined], arguments.site);
}

/// The properties and the options of the Pulumi table that a `Dynamo` makes.
fn table_arguments(
    run: &mut Interpreter<'_>,
    given: &Value,
    options: &Value,
    site: Site,
) -> [Value; 2] {
    let attributes = each_entry(run, given, "fields", &mut |run, name, kind| {
        let kind = respelt(run, kind, |it| match it {
            "string" => "S".to_owned(),
            "number" => "N".to_owned(),
            _ => "B".to_owned(),
        });
        run.map([("name", name), ("type", kind)])
    });
    let [global, local] =
        ["globalIndexes", "localIndexes"].map(|it| each_entry(run, given, it, &mut index));
    let [primary, stream, expiry, protection, transform] =
        ["primaryIndex", "stream", "ttl", "deletionProtection", "transform"]
            .map(|it| run.member(given, it));
    let [hash_key, range_key] = ["hashKey", "rangeKey"].map(|it| run.member(&primary, it));
    let (has_stream, has_expiry) = (run.truth(&stream), run.truth(&expiry));
    let view = respelt(run, &stream, |it| it.to_ascii_uppercase().replace('-', "_"));
    let ttl = run.map([("attributeName", expiry), ("enabled", has_expiry.into())]);
    let properties = run.map([
        ("attributes", attributes),
        ("billingMode", Value::text("PAY_PER_REQUEST")),
        ("hashKey", hash_key),
        ("rangeKey", range_key),
        ("globalSecondaryIndexes", global),
        ("localSecondaryIndexes", local),
        ("streamEnabled", has_stream.into()),
        ("streamViewType", view),
        ("ttl", ttl),
        ("deletionProtectionEnabled", protection),
    ]);
    let (options, transform) =
        (run.merged(std::slice::from_ref(options)), run.member(&transform, "table"));
    run.distribute(&transform, &mut |run, transform| {
        match transform {
            Value::Function(_) => {
                run.call(transform, &Arguments::new([properties.clone(), options.clone()], site));
            }
            // One that is not known is taken to leave the keys and indexes alone.
            _ if run.is_map(transform) => run.update(&properties, std::slice::from_ref(transform)),
            _ => {}
        }
        Value::Undefined
    });
    [properties, options]
}

fn index(run: &mut Interpreter<'_>, name: Value, given: &Value) -> Value {
    let [hash_key, range_key, projection] =
        ["hashKey", "rangeKey", "projection"].map(|it| run.member(given, it));
    let kind = run.distribute(&projection, &mut |run, it| match it.as_str() {
        Some("keys-only") => Value::text("KEYS_ONLY"),
        _ if run.is_list(it) => Value::text("INCLUDE"),
        _ if it.as_hole().is_some() => run.unknown(),
        _ => Value::text("ALL"),
    });
    let included = run.distribute(&projection, &mut |_, it| match it {
        Value::Text(..) => Value::Undefined,
        other => other.clone(),
    });
    let mut entries =
        vec![("name", name), ("projectionType", kind), ("nonKeyAttributes", included)];
    if !run.is_list(&hash_key) && !run.is_list(&range_key) {
        entries.extend([("hashKey", hash_key), ("rangeKey", range_key)]);
        return run.map(entries);
    }
    let mut schema = Vec::new();
    for (side, kind) in [(hash_key, "HASH"), (range_key, "RANGE")] {
        let parts = if run.is_list(&side) { run.elements(&side) } else { vec![Element::one(side)] };
        for part in parts.into_iter().filter(|it| !it.value.is_nothing()) {
            let value = run.map([("attributeName", part.value), ("keyType", Value::text(kind))]);
            schema.push(Element { value, ..part });
        }
    }
    entries.push(("keySchemas", run.list_of(schema)));
    run.map(entries)
}

/// A list with an element for each entry of the map that `holder` has under a name.
fn each_entry(
    run: &mut Interpreter<'_>,
    holder: &Value,
    name: &str,
    make: &mut dyn FnMut(&mut Interpreter<'_>, Value, &Value) -> Value,
) -> Value {
    let map = run.member(holder, name);
    let pairs = run.pairs(&map).into_iter();
    let elements =
        pairs.map(|(key, it)| Element { value: make(run, key, &it.value), ..it }).collect();
    run.list_of(elements)
}

fn respelt(run: &mut Interpreter<'_>, word: &Value, spell: fn(&str) -> String) -> Value {
    run.distribute(word, &mut |_, it| match it {
        Value::Text(text, site) => Value::Text(spell(text).into(), *site),
        other => other.clone(),
    })
}
