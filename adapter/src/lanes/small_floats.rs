//! Small floats, vectors and fragments inside structs and behind typedefs, which debuggers print as a library has built them.

use crate::debugger::{fragment_elements, may_wrap_bits};
use crate::model::{Expr, FrameContext, Role, Type, TypeKind, Value};
use crate::stop::Stop;
use std::rc::Rc;

/// Where in a value the small floats are. All elements of an array are alike.
enum Places {
    Here(Rc<Type>),
    Within(Vec<(Role, Places)>),
    /// A fragment, whose elements may be small floats.
    Fragment(Rc<Type>, Box<Places>),
}

/// `value` is that of `expression`. The types are asked in `context`, so that all lanes share the answers.
pub async fn decoded(stop: &Stop, context: FrameContext, expression: &Expr, value: Value) -> Value {
    match Box::pin(find(stop, context, expression, &value, true)).await {
        Some(places) => places.decode(&value),
        None => value,
    }
}

async fn find(stop: &Stop, context: FrameContext, path: &Expr, value: &Value, has_own_path: bool) -> Option<Places> {
    if !may_wrap_bits(value) {
        return None;
    }
    let definition = if has_own_path { stop.definition(context, path).await } else { None };
    if let Some(own) = &definition
        && matches!(own.innermost().kind, TypeKind::Packed(_) | TypeKind::Vector(_))
    {
        return Some(Places::Here(own.clone()));
    }
    let mut within = Vec::new();
    let is_array = value.parts().first().is_some_and(|first| first.role == Role::Element);
    for part in value.parts().iter().take(if is_array { 1 } else { usize::MAX }) {
        let own = match &part.role {
            Role::Member(name) => path.member(name),
            Role::Element => Some(path.index(0)),
            Role::Base(_) | Role::Anonymous => None,
        };
        let places = Box::pin(find(stop, context, own.as_ref().unwrap_or(path), &part.value, own.is_some())).await;
        within.extend(places.map(|places| (part.role.clone(), places)));
    }
    match definition.filter(|own| own.is_fragment()) {
        Some(own) => Some(Places::Fragment(own, Places::Within(within).into())),
        None => (!within.is_empty()).then_some(Places::Within(within)),
    }
}

impl Places {
    fn decode(&self, value: &Value) -> Value {
        match self {
            Self::Here(own) => value.clone().of_type(own),
            Self::Fragment(own, within) => {
                let whole = within.decode(value);
                fragment_elements(own, &whole).unwrap_or(whole)
            }
            Self::Within(_) if value.parts().is_empty() => value.clone(),
            Self::Within(within) => value.with_parts(|part| {
                let places = within.iter().filter(|(role, _)| *role == part.role);
                places.fold(part.value.clone(), |value, (_, places)| places.decode(&value))
            }),
        }
    }
}
