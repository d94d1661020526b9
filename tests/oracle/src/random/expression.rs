//! Random expressions.

use dynalint::engine::is_reserved;
use serde_json::{Value as Json, json};

use super::Dice;
use super::table::{Key, Table};
use super::value::{self, MEMBERS, TYPES};

/// A request, or one action of it, that gathers placeholders as its expressions are written.
pub struct Draft<'a> {
    dice: &'a Dice,
    table: &'a Table,
    pub json: Json,
    values: usize,
    /// Whether an update may change the key, pass the item limit or have operands of a wrong type.
    /// The engines agree on those only in an UpdateItem without a condition.
    pub is_reckless: bool,
}

impl<'a> Draft<'a> {
    pub fn new(dice: &'a Dice, table: &'a Table, json: Json) -> Self {
        Self { dice, table, json, values: 0, is_reckless: false }
    }

    /// Gives the request an expression, `chance` times in a hundred.
    pub fn maybe(&mut self, chance: usize, member: &str, write: impl FnOnce(&mut Self) -> String) {
        if self.dice.percent(chance) {
            let mut text = write(self);
            if self.dice.slips() {
                text.truncate(self.dice.below(text.len()));
            }
            if self.dice.slips() {
                _ = self.name("status");
            }
            self.json[member] = text.into();
        }
    }

    fn name(&mut self, name: &str) -> String {
        if self.dice.slips() || (!is_reserved(name) && self.dice.percent(60)) {
            return name.to_owned();
        }
        let placeholder = format!("#{name}");
        self.json["ExpressionAttributeNames"][&placeholder] = name.into();
        placeholder
    }

    fn value(&mut self, value: Json) -> String {
        self.values += 1;
        let placeholder = format!(":{}", self.values);
        self.json["ExpressionAttributeValues"][&placeholder] = value;
        placeholder
    }

    fn value_for(&mut self, attribute: &str) -> String {
        self.value(self.table.value_for(self.dice, attribute))
    }

    fn value_of(&mut self, code: &str) -> String {
        self.value(value::of_type(self.dice, code, 0))
    }

    fn attribute(&self) -> &'static str {
        if self.dice.percent(2) {
            return self.dice.pick(&["pk", "sk", "absent"]);
        }
        self.dice.pick(&Table::changeable())
    }

    fn path(&mut self, attribute: &str) -> String {
        let mut path = self.name(attribute);
        let mut code = self.table.type_of(attribute).unwrap_or("M");
        while ["L", "M"].contains(&code) && self.dice.percent(55) {
            // The step settles what is inside, so no two paths take one value for a list and a map.
            let step = self.dice.below(MEMBERS.len());
            path += &match code {
                "L" => format!("[{step}]"),
                _ => format!(".{}", self.name(MEMBERS[step])),
            };
            code = ["L", "M", "S"][step];
        }
        path
    }

    fn any_path(&mut self) -> String {
        self.path(self.attribute())
    }

    pub fn projection(&mut self) -> String {
        let names = [Table::changeable(), vec!["pk", "sk", "doc", "seq"]].concat();
        let chosen = self.dice.distinct(4, &names);
        chosen.into_iter().map(|name| self.path(name)).collect::<Vec<_>>().join(", ")
    }

    pub fn condition(&mut self) -> String {
        self.logic(2)
    }

    fn logic(&mut self, depth: usize) -> String {
        let text = match self.dice.below(if depth == 0 { 1 } else { 8 }) {
            5 => format!("NOT ({})", self.logic(depth - 1)),
            6 => format!("{} AND {}", self.logic(depth - 1), self.logic(depth - 1)),
            7 => format!("{} or {}", self.logic(depth - 1), self.logic(depth - 1)),
            _ => self.test(),
        };
        if self.dice.percent(8) { format!("({text})") } else { text }
    }

    fn test(&mut self) -> String {
        let attribute = self.attribute();
        let path = self.path(attribute);
        let order = self.dice.pick(&["<", "<=", ">", ">="]);
        let code =
            self.table.type_of(attribute).filter(|it| TYPES[..3].contains(it)).unwrap_or("S");
        match self.dice.below(13) {
            0 | 1 => format!("attribute_exists({path})"),
            2 | 3 => format!("attribute_not_exists({path})"),
            4 => format!("{path} = {}", self.value_for(attribute)),
            5 => format!("{path} <> {}", self.value_for(attribute)),
            6 => {
                format!("{path} {order} {}", self.value(value::scalar(self.dice, code, usize::MAX)))
            }
            7 => format!("{path} {} {}", self.dice.pick(&["=", "<>", order]), self.any_path()),
            8 if self.dice.percent(40) => {
                let [low, high] = value::bounds(self.dice, code).map(|bound| self.value(bound));
                format!("{path} BETWEEN {low} AND {high}")
            }
            8 => {
                format!("{path} IN ({}, {})", self.value_for(attribute), self.value_for(attribute))
            }
            9 => format!(
                "size({path}) {order} {}",
                self.value(json!({"N": self.dice.below(4).to_string()}))
            ),
            10 => {
                let code = self.dice.pick(&TYPES);
                format!("attribute_type({path}, {})", self.value(json!({"S": code})))
            }
            11 => {
                let code = if code == "N" { "S" } else { code };
                format!("begins_with({path}, {})", self.value_of(code))
            }
            _ => format!(
                "contains({path}, {})",
                self.value_of(self.dice.pick(&[code, code, "N", "BOOL"]))
            ),
        }
    }

    pub fn key_condition(&mut self, key: &Key) -> String {
        let pinned = key.partition.len() + self.dice.below(key.sort.len().max(1));
        let mut clauses = Vec::new();
        for attribute in key.attributes().take(pinned).filter(|_| !self.dice.slips()) {
            clauses.push(format!("{} = {}", self.name(attribute), self.value_for(attribute)));
        }
        if let Some(attribute) = key.attributes().nth(pinned).filter(|_| self.dice.percent(55)) {
            let (name, value) = (self.name(attribute), self.value_for(attribute));
            clauses.push(match self.dice.pick(&["=", "<", "<=", ">", ">=", "BETWEEN", "prefix"]) {
                "BETWEEN" => format!("{name} BETWEEN {value} AND {}", self.value_for(attribute)),
                "prefix" => format!("begins_with({name}, {value})"),
                comparator => format!("{name} {comparator} {value}"),
            });
        }
        if clauses.is_empty() || self.dice.percent(2) {
            clauses.push(self.test());
        }
        if self.dice.percent(20) {
            clauses.reverse();
        }
        clauses.join(if self.dice.slips() { " OR " } else { " AND " })
    }

    pub fn update(&mut self) -> String {
        let mut clauses = Vec::new();
        for keyword in self.dice.distinct(2, &["SET", "SET", "REMOVE", "ADD", "DELETE"]) {
            let is_repeat = clauses.iter().any(|clause: &String| clause.starts_with(keyword));
            if !is_repeat || self.dice.slips() {
                let actions = self.dice.some(2, || self.action(keyword));
                clauses.push(format!("{keyword} {}", actions.join(", ")));
            }
        }
        clauses.join(" ")
    }

    fn action(&mut self, keyword: &str) -> String {
        let suited = match keyword {
            "ADD" => vec!["score", "tags", "marks"],
            "DELETE" => vec!["tags", "marks"],
            _ => Table::changeable(),
        };
        let attribute = match self.is_reckless {
            true => self.dice.pick(&["pk", "sk", "title", "score", "doc", "tags"]),
            false => self.dice.pick(&suited),
        };
        let code = self.table.type_of(attribute).unwrap_or("S");
        match keyword {
            "SET" => self.assignment(attribute),
            "REMOVE" => self.path(attribute),
            _ => format!("{} {}", self.path(attribute), self.value_of(code)),
        }
    }

    fn term(&mut self, code: &str) -> String {
        self.value_of(if self.is_reckless { self.dice.pick(&TYPES) } else { code })
    }

    fn assignment(&mut self, attribute: &str) -> String {
        let (path, source) = (self.path(attribute), self.dice.below(10));
        let value = match (self.table.type_of(attribute), source) {
            (_, 0) => {
                format!("if_not_exists({}, {})", self.path(attribute), self.value_for(attribute))
            }
            (_, 1) => {
                return format!(
                    "filler = {}",
                    self.value(self.table.padding(self.dice, self.is_reckless))
                );
            }
            (_, 2) if self.dice.percent(40) => self.any_path(),
            (Some("N"), 3 | 4) => format!("{path} + {}", self.term("N")),
            (Some("N"), 5) => {
                format!("if_not_exists({path}, {}) - {}", self.value_of("N"), self.value_of("N"))
            }
            (Some("L"), 3 | 4) => {
                format!("list_append({}, {})", self.name(attribute), self.term("L"))
            }
            _ => self.value_for(attribute),
        };
        format!("{path} = {value}")
    }
}
