//! The parts of its input that code cannot do without.

use std::rc::Rc;

use super::hole::Origin;
use super::{Condition, Hole, Interpreter, Need, Site, Value};
use crate::syntax::Lookup;

impl Interpreter<'_> {
    /// Tells the libraries of the inputs without which a lookup that gave `part` would have thrown.
    pub(super) fn note_required(&mut self, part: &Rc<Hole>, lookup: Lookup, site: Site) {
        if !matches!(part.origin, Origin::Input)
            || lookup == Lookup::Optional
            || self.frames().any(|it| it.open_tries > 0)
        {
            return;
        }
        let holder = part.parent.iter().map(|(holder, _)| holder);
        for input in holder.chain(Some(part).filter(|_| lookup == Lookup::Required)) {
            self.libraries().for_each(|it| it.requires(self, input, site));
        }
    }

    /// Notes that the code needs a part of `whole`, whose member `tag` has one of some `cases`.
    pub fn note_need(
        &mut self,
        part: &Rc<Hole>,
        whole: &Rc<Hole>,
        tag: &str,
        cases: &[&'static str],
        site: Site,
    ) {
        let tag = self.member(&Value::Unknown(Rc::clone(whole)), tag);
        let known: Vec<_> =
            part.lineage().map(|it| it.id).chain(tag.as_hole().map(|it| it.id)).collect();
        let Some((_, member)) = part.holder().filter(|_| self.asks_only_about(whole, &known))
        else {
            return;
        };
        let is_missing = self.is_missing(part);
        let comes_here = |case: &&str| {
            let parts = [self.path, is_missing, self.equals(&tag, &Value::text(*case), false)];
            self.all(parts) != Condition::FALSE
        };
        let cases: Vec<_> = cases.iter().copied().filter(comes_here).collect();
        let (need, needs) = (
            Need { member: member.clone(), span: self.locate(site), cases },
            &mut self.recorder.trace.needs,
        );
        if !need.cases.is_empty() && !needs.contains(&need) {
            needs.push(need);
        }
    }
}
