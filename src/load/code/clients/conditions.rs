//! boto3's `Key` and `Attr`, as the expressions that it makes of them.

use super::Client;
use crate::load::code::machine::Machine;
use crate::load::code::machine::value::{Arguments, Site, Value};
use crate::source::Text;

/// The most placeholders in one condition.
const MAX_PLACEHOLDERS: usize = 200;
/// Twice what DynamoDB takes, since these placeholders are longer than boto3's.
const MAX_TEXT_BYTES: usize = 8192;

#[derive(Clone)]
pub struct Test {
    pub text: String,
    pub placeholders: Vec<(Text, Value)>,
    pub site: Site,
}

impl Machine<'_> {
    pub(super) fn test(
        &mut self,
        attribute: &Value,
        method: &str,
        arguments: &Arguments,
        site: Site,
    ) -> Option<Value> {
        let pattern = match method {
            "eq" => "@ = $",
            "ne" => "@ <> $",
            "lt" => "@ < $",
            "lte" => "@ <= $",
            "gt" => "@ > $",
            "gte" => "@ >= $",
            "between" => "@ BETWEEN $ AND $",
            "begins_with" => "begins_with(@, $)",
            "contains" => "contains(@, $)",
            "is_in" => "@ IN ($)",
            "exists" => "attribute_exists(@)",
            "not_exists" => "attribute_not_exists(@)",
            _ => return None,
        };
        // A name with a dot in it is a path into a map.
        let top = attribute
            .literal()
            .and_then(|it| it.split_once(['.', '[']))
            .map(|(top, _)| Value::text(top, site));
        let (mut test, mut values) =
            (Test { text: String::new(), placeholders: Vec::new(), site }, arguments.values());
        for letter in pattern.chars() {
            let (sigil, value) = match letter {
                '@' => ('#', top.as_ref().unwrap_or(attribute)),
                '$' => (':', values.next()?),
                _ => {
                    test.text.push(letter);
                    continue;
                }
            };
            let placeholder = format!("{sigil}built{}", self.hole("").id);
            test.text.push_str(&placeholder);
            test.placeholders.push((placeholder.into(), value.clone()));
        }
        Some(Client::Test(test).into())
    }

    pub fn negate(&mut self, client: &Client) -> Value {
        match client {
            Client::Test(test) if test.text.len() > MAX_TEXT_BYTES => self.unknown(),
            Client::Test(test) => {
                Client::Test(Test { text: format!("(NOT {})", test.text), ..test.clone() }).into()
            }
            _ => Value::Bool(false),
        }
    }

    pub fn combine(&mut self, left: &Value, is_and: bool, right: &Value) -> Value {
        self.distribute(left, &mut |this, left| {
            this.distribute(right, &mut |this, right| match (left, right) {
                (Value::Client(a), Value::Client(b))
                    if let (Client::Test(a), Client::Test(b)) = (&**a, &**b)
                        && a.placeholders.len() + b.placeholders.len() < MAX_PLACEHOLDERS =>
                {
                    let text =
                        format!("({} {} {})", a.text, if is_and { "AND" } else { "OR" }, b.text);
                    Client::Test(Test {
                        text,
                        placeholders: [&a.placeholders[..], &b.placeholders].concat(),
                        site: a.site,
                    })
                    .into()
                }
                _ => this.unknown(),
            })
        })
    }
}
