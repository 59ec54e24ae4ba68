//! The members of structs and containers, from gdb's variable objects.

use super::{Debugger, Format, parse};
use crate::Result;
use crate::mi::Command;
use crate::model::expression::TypeName;
use crate::model::{Expr, FrameContext, Radix, Shape, Variable};
use mi_parser::Fields;
use std::ops::Range;

/// A member's row, and the base classes that it was found in, outermost first.
type Member = (Fields, Vec<Base>);

#[derive(Clone)]
struct Base {
    class: String,
    /// The member that stands for it, where the compiler describes it so.
    member: Option<String>,
}

impl Debugger {
    /// The members of a struct, with those of its base classes and anonymous unions; or what a pointer points to.
    /// `page` applies to containers alone, and the flag says whether one has more.
    pub async fn members(
        &self,
        context: FrameContext,
        parent: &Variable,
        page: Range<usize>,
        radix: Radix,
    ) -> Result<(Vec<Variable>, bool)> {
        let object = parent
            .object
            .as_deref()
            .ok_or_else(|| error!("`{}` is hidden by an inner variable of that name", parent.name))?;
        let mut changes = Format { radix, is_whole: false }.changes();
        // No expression leads to these, so the debugger itself must find what class each object really has.
        changes.extend((parent.is_container || parent.expression.is_none()).then(|| ("print object", "on".into())));
        let listing = self.children(context, &changes, object, parent.is_container.then_some(page.clone())).await?;
        if parent.is_container {
            return Ok((self.container_items(context, &listing, page.start), listing.str("has_more") == Some("1")));
        }
        let mut found = Vec::new();
        self.flatten(context, &changes, &listing, &[], &mut found).await?;
        let mut members = Vec::new();
        for (row, bases) in &found {
            let own = row.str("exp").unwrap_or("");
            let is_hidden = found.iter().filter(|(other, _)| other.str("exp") == Some(own)).count() > 1;
            let bases = if is_hidden { &bases[..] } else { &[] };
            let mut expression = path_to(parent, bases, own)
                .filter(|_| !self.names_its_type(context, row) || row.str("dynamic").is_none());
            // A class can have a name that the debugger cannot read back.
            if let Some(path) = expression.as_ref().filter(|_| !bases.is_empty()) {
                expression = self.declared_type(context, path).await.ok().and(expression);
            }
            let name = bases.last().map_or(own.to_owned(), |base| format!("{}::{own}", base.class));
            members.push(self.variable(context, row, name, expression));
        }
        Ok((members, false))
    }

    async fn children(
        &self,
        context: FrameContext,
        changes: &[(&str, String)],
        object: &str,
        page: Option<Range<usize>>,
    ) -> Result<Fields> {
        let list = Command::new("-var-list-children --all-values").arg(object);
        let list = page.map_or(list.clone(), |page| list.arg(page.start).arg(page.end));
        Ok(self.all_with(context, changes, vec![list]).await?.pop().transpose()?.unwrap_or_default().fields)
    }

    async fn flatten(
        &self,
        context: FrameContext,
        changes: &[(&str, String)],
        listing: &Fields,
        bases: &[Base],
        found: &mut Vec<Member>,
    ) -> Result<()> {
        let is_access_label = |row: &Fields| row.str("type").is_none();
        // In C++ every member is under an access label, and only base classes stand beside those.
        let lists_bases = listing.rows("children").all(|row| is_access_label(row) || self.names_its_type(context, row))
            && !listing.rows("children").any(|row| row.str("name").is_some_and(is_under_access_label));
        for row in listing.rows("children") {
            let name = row.str("exp").unwrap_or("");
            let is_base = lists_bases && !is_access_label(row) && row.str("dynamic").is_none();
            let base = match row.str("type").filter(|_| parse::stands_for_base(name)) {
                Some(class) => Some(Base {
                    class: self.type_named(class, context.language).bare_name().into(),
                    member: Some(name.into()),
                }),
                None => is_base.then(|| Base { class: name.into(), member: None }),
            };
            if base.is_some() || is_access_label(row) || name.starts_with("<anonymous ") {
                let inner = self.children(context, changes, row.str("name").unwrap_or(""), None).await?;
                let bases: Vec<_> = bases.iter().cloned().chain(base).collect();
                Box::pin(self.flatten(context, changes, &inner, &bases, found)).await?;
            } else {
                found.push((row.clone(), bases.to_vec()));
            }
        }
        Ok(())
    }

    fn names_its_type(&self, context: FrameContext, row: &Fields) -> bool {
        row.str("type").is_some_and(|name| Some(&*self.type_named(name, context.language).name) == row.str("exp"))
    }

    /// A pretty-printer gives a map's keys and values in turn.
    fn container_items(&self, context: FrameContext, listing: &Fields, first: usize) -> Vec<Variable> {
        let item = |row: &Fields, name: String| self.variable(context, row, name, None);
        let rows: Vec<_> = listing.rows("children").collect();
        if listing.str("displayhint") != Some("map") {
            return rows.iter().map(|row| item(row, row.str("exp").unwrap_or("").into())).collect();
        }
        let entry = |(at, pair): (usize, &[&Fields])| match pair[0].str("value").filter(|key| !key.contains("{...}")) {
            Some(key) => vec![item(pair[1], format!("[{key}]"))],
            None => ["key", "value"]
                .iter()
                .zip(pair)
                .map(|(part, row)| item(row, format!("[{}] {part}", first / 2 + at)))
                .collect(),
        };
        rows.chunks_exact(2).enumerate().flat_map(entry).collect()
    }
}

/// `child` is the debugger's name for it. gdb misreads `object.Base::member`, so a base is reached by a cast.
fn path_to(parent: &Variable, bases: &[Base], child: &str) -> Option<Expr> {
    let parent_expression = parent.expression.as_ref()?;
    let whole = if parent.shape == Shape::Pointer { parent_expression.pointee() } else { parent_expression.clone() };
    match child.parse() {
        _ if child.starts_with('*') => Some(parent_expression.pointee()),
        Ok(index) => Some(parent_expression.index(index)),
        Err(_) => {
            let as_base = |whole: Expr, base: &Base| match &base.member {
                Some(member) => whole.member(member),
                None => Some(whole.as_class(TypeName::of_class(&base.class)?)),
            };
            bases.iter().try_fold(whole, as_base)?.member(child)
        }
    }
}

fn is_under_access_label(object: &str) -> bool {
    matches!(object.rsplit('.').nth(1), Some("public" | "private" | "protected"))
}
