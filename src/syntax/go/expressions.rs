//! Go's expressions. A pointer is held as what it points to.

use super::Lowering;
use crate::syntax::concrete::{self, Node, unescaped, unquoted};
use crate::syntax::{Expr, ExprKind, Lookup, Member, Type, Unary};

impl Lowering {
    pub fn expression(&self, node: Node<'_>) -> Expr {
        let kind = self.nesting.within(|| self.lower(node)).flatten();
        Expr::new(node.at(), kind.unwrap_or(ExprKind::Unknown(Vec::new())))
    }

    /// A part of a node, which is unknown if it is missing.
    pub fn part(&self, node: Node<'_>, part: Option<Node<'_>>) -> Expr {
        part.map_or(Expr::unknown(node.at()), |it| self.expression(it))
    }

    fn lower(&self, node: Node<'_>) -> Option<ExprKind> {
        let (at, part) = (node.at(), |name| self.part(node, node.field(name)));
        Some(match node.kind() {
            "identifier" => ExprKind::Name(node.text().into()),
            "nil" => ExprKind::Null,
            "true" | "false" => ExprKind::Bool(node.kind() == "true"),
            "iota" => ExprKind::Number((self.iota.get() as f64).into()),
            "int_literal" | "float_literal" => {
                concrete::number(node.text(), node.kind() == "float_literal")
            }
            "interpreted_string_literal" => unescaped(unquoted(node.text())),
            "raw_string_literal" => ExprKind::Text(unquoted(node.text()).into()),
            "parenthesized_expression" => self.expression(node.first()?).kind,
            "selector_expression" => {
                let field = node.field("field")?;
                ExprKind::access(
                    part("operand"),
                    Expr::text(field.at(), field.text()),
                    Lookup::Plain,
                )
            }
            "index_expression" => {
                Expr::outside_call(at, "(index)", vec![part("operand"), part("index")]).kind
            }
            "slice_expression" => {
                let bound = |name| match node.field(name) {
                    Some(it) => self.expression(it),
                    None => Expr::new(at, ExprKind::Null),
                };
                let parts = vec![part("operand"), bound("start"), bound("end")];
                Expr::outside_call(at, "(slice)", parts).kind
            }
            "call_expression" => self.call(node)?,
            "composite_literal" => self.composite(node.field("type"), node.field("body")?),
            "func_literal" => self.function(node).kind,
            "binary_expression" => node.chain(|it| self.expression(it)),
            "unary_expression" => match node.text_of("operator") {
                "!" => ExprKind::Unary(Unary::Not, Box::new(part("operand"))),
                "-" => ExprKind::Unary(Unary::Negate, Box::new(part("operand"))),
                "&" | "*" | "+" => part("operand").kind,
                _ => ExprKind::Unknown(vec![part("operand")]),
            },
            "type_assertion_expression" => match self.declared(node.field("type")?) {
                declared @ Some(Type::Optional(_)) => {
                    Expr::outside_call(at, "(asserted)", vec![part("operand")]).typed(declared).kind
                }
                declared => part("operand").typed(declared).kind,
            },
            // The grammar cannot tell `Function[Type](argument)` from a conversion.
            "type_conversion_expression" => match self.declared(node.field("type")?) {
                Some(Type::Named(name)) => {
                    Expr::clone(&name).called_with(vec![part("operand")]).kind
                }
                _ => part("operand").kind,
            },
            "type_instantiation_expression" => match self.declared(node.field("type")?)? {
                Type::Named(name) => name.kind.clone(),
                _ => return None,
            },
            _ => return None,
        })
    }

    fn arguments(&self, nodes: &[Node<'_>]) -> Vec<Member> {
        let argument = |it: &Node<'_>| match it.kind() {
            "variadic_argument" => Member::Spread(self.part(*it, it.first())),
            _ => Member::Plain(self.expression(*it)),
        };
        nodes.iter().map(argument).collect()
    }

    fn call(&self, node: Node<'_>) -> Option<ExprKind> {
        let (at, callee, given) =
            (node.at(), node.field("function")?, node.field("arguments")?.children());
        if let name @ ("make" | "new") = callee.text() {
            let made =
                Expr::new(at, ExprKind::Composite(self.declared(*given.first()?)?, Vec::new()));
            let has_length = name == "make" && given.get(1).is_some_and(|it| it.text() != "0");
            return Some(
                if has_length { Expr::outside_call(at, "(sized)", vec![made]) } else { made }.kind,
            );
        }
        if let ("append", [list, more @ ..]) = (callee.text(), &given[..]) {
            let copy = Expr::outside_call(list.at(), "slices.Clone", vec![self.expression(*list)]);
            return Some(self.extension(node, copy, more).kind);
        }
        let call = ExprKind::Call(Box::new(self.expression(callee)), self.arguments(&given));
        // The callee may write to each variable whose address it is given.
        let written = given.iter().filter_map(|it| {
            let is_address = it.kind() == "unary_expression" && it.text().starts_with('&');
            let place =
                it.field("operand").filter(|it| is_address && !it.text().contains(['(', '{']))?;
            let value = Expr::outside_call(place.at(), "(written)", vec![self.expression(place)]);
            Some(Expr::new(place.at(), ExprKind::assign(self.target(place, false), value)))
        });
        let mut parts: Vec<_> = written.collect();
        if parts.is_empty() {
            return Some(call);
        }
        parts.insert(0, Expr::new(at, call));
        Some(ExprKind::Sequence(parts, 0))
    }

    fn extension(&self, node: Node<'_>, list: Expr, more: &[Node<'_>]) -> Expr {
        let more = Expr::new(node.at(), ExprKind::List(self.arguments(more)));
        Expr::outside_call(node.at(), "(extend)", vec![list, more])
    }

    /// `list = append(list, ...)` adds in place, so that each test before one does not double the lists.
    pub fn appended_to(&self, old: Node<'_>, new: Node<'_>) -> Option<Expr> {
        let given =
            new.field("arguments").filter(|_| new.text_of("function") == "append")?.children();
        let (list, more) = given.split_first().filter(|(list, _)| list.text() == old.text())?;
        Some(self.extension(new, self.expression(*list), more))
    }

    /// What is assigned to two variables: two results, or a value and whether there was one.
    pub fn with_success(&self, node: Node<'_>) -> Expr {
        let (at, part) = (node.at(), |name| self.part(node, node.field(name)));
        match node.kind() {
            "index_expression" => {
                Expr::outside_call(at, "(look up)", vec![part("operand"), part("index")])
            }
            "type_assertion_expression" => {
                Expr::outside_call(at, "(checked)", vec![self.expression(node)])
            }
            _ => self.expression(node),
        }
    }

    /// An inner literal may leave out its type, which is then that of the outer one's elements.
    fn composite(&self, written: Option<Node<'_>>, body: Node<'_>) -> ExprKind {
        let written =
            written.and_then(|it| if it.kind() == "pointer_type" { it.first() } else { Some(it) });
        let inner = written.and_then(|it| it.field("element").or(it.field("value")));
        let element = |holder: Option<Node<'_>>| match holder.and_then(Node::first) {
            Some(it) if it.kind() == "literal_value" => {
                let kind = self.nesting.within(|| self.composite(inner, it));
                kind.map_or(Expr::unknown(it.at()), |kind| Expr::new(it.at(), kind))
            }
            other => self.part(body, other),
        };
        let declared = written.and_then(|it| self.declared(it));
        let member = |it: Node<'_>| match it.field("key") {
            Some(key) => Member::Keyed(element(Some(key)), element(it.field("value"))),
            None => Member::Plain(element(Some(it))),
        };
        let members: Vec<_> = body.children().into_iter().map(member).collect();
        match declared {
            Some(declared) => ExprKind::Composite(declared, members),
            None => ExprKind::Unknown(vec![Expr::new(body.at(), ExprKind::List(members))]),
        }
    }
}
