//! Gives an expression its meaning in a frame.

use super::operands::operand_type;
use super::{inherited, numba, reader};
use crate::Result;
use crate::model::expression::Node;
use crate::model::expression::coordinates::{Coordinate, Position, Vector};
use crate::model::expression::lowering::{self, OperandType};
use crate::model::{Expr, FrameContext, Lack, Language, Unavailable};
use crate::stop::Stop;
use futures_util::future::join_all;
use std::collections::{BTreeSet, HashMap};

/// An expression as the debugger is to be given it, in any lane that is in the same call.
#[derive(Clone, Debug)]
pub struct Bound {
    pub(super) lowered: Expr,
    /// The frame's own variables that it reads.
    pub(super) names: BTreeSet<String>,
    /// The coordinates whose names are variables of the program's.
    pub(super) hidden: Vec<Vector>,
    /// It reads only the workgroup's variables, and so is the same in all lanes. This frame has the first of them.
    pub shared_in: Option<FrameContext>,
}

impl Bound {
    /// Whether it assigns or calls. In Fortran, and for `abs` of a class, only the types can tell.
    pub fn has_effects(&self) -> bool {
        self.lowered.has_effects()
    }

    pub fn hides_coordinates(&self) -> bool {
        !self.hidden.is_empty()
    }

    pub(super) fn at(&self, position: Position) -> Expr {
        position.without(&self.hidden).fill_in(&self.lowered)
    }

    pub(super) async fn in_lane(&self, stop: &Stop, context: FrameContext) -> Result<Expr> {
        Ok(self.position(stop, context).await?.fill_in(&self.lowered))
    }

    /// The position of a lane is looked up only if it is needed.
    async fn position(&self, stop: &Stop, context: FrameContext) -> Result<Position> {
        match self.lowered.walk().any(|part| Coordinate::of(part).is_some()) {
            true => Ok(position(stop, context).await?.without(&self.hidden)),
            false => Ok(Position::default()),
        }
    }
}

pub(super) async fn position(stop: &Stop, context: FrameContext) -> Result<Position> {
    let Some(key) = context.thread.wave() else { return Ok(Position::default()) };
    let (wave, dispatch, lanes) = (stop.wave(key).await?, stop.dispatch(key).await?, stop.lanes(key).await?);
    let lane = lanes.iter().find(|lane| lane.index == context.lane);
    Ok(lane.map(|lane| Position::of(&wave, dispatch.as_ref(), lane)).unwrap_or_default())
}

/// What a user typed, in the frame's language and with its types.
pub async fn parse(stop: &Stop, context: FrameContext, text: &str) -> Expr {
    let first = Expr::parse(text, context.language);
    let is_type = async |name: &str| (name.to_owned(), stop.debugger.is_type(context, name).await);
    let known: HashMap<_, _> = join_all(first.ambiguous_names().into_iter().map(is_type)).await.into_iter().collect();
    if known.is_empty() { first } else { Expr::parse_knowing(text, context.language, &known) }
}

/// The inner error says why the debugger's answer could not be believed.
pub async fn bind(stop: &Stop, context: FrameContext, expression: &Expr) -> Result<Result<Bound, Unavailable>> {
    let mut bound =
        Bound { lowered: expression.clone(), names: expression.variables(), hidden: Vec::new(), shared_in: None };
    if context.thread.wave().is_some() {
        if let Some(why) = reader::objection(stop, context, &bound.names).await? {
            return Ok(Err(why));
        }
        if context.is_numba {
            match numba::with_elements(expression, &stop.locals(context).await?) {
                Ok(elements) => bound.lowered = elements,
                Err(why) => return Ok(Err(why)),
            }
        }
        if let Some(why) = Box::pin(bind_in_wave(stop, context, &mut bound)).await? {
            return Ok(Err(why));
        }
        bound.lowered = Box::pin(inherited::spelled_out(stop, context, &bound.lowered)).await;
    }
    let mut types = HashMap::new();
    // An operand's type can be asked only when the operands inside it have been lowered.
    loop {
        let mut unknown = Vec::new();
        let mut type_of = |operand: &Expr| {
            types.get(operand).copied().unwrap_or_else(|| {
                unknown.push(operand.clone());
                OperandType::Other
            })
        };
        let Some(lowered) = lowering::lower(&bound.lowered, context.language, &mut type_of) else {
            return Ok(Err(Unavailable::new(Lack::Invalid, "The expression is too long")));
        };
        if unknown.is_empty() {
            bound.lowered = lowered;
            let position = bound.position(stop, context).await?;
            let lowered = Box::pin(stop.debugger.within_reach(context, bound.lowered, position)).await;
            return Ok(Ok(Bound { lowered, ..bound }));
        }
        let ask = async |operand: &Expr| {
            let own = Bound { lowered: operand.clone(), ..bound.clone() };
            // The debugger reads references even to find a type.
            let own = stop.debugger.within_reach(context, own.in_lane(stop, context).await?, Position::default()).await;
            Ok(operand_type(stop, context, &own).await)
        };
        let told = Box::pin(join_all(unknown.iter().map(ask))).await.into_iter().collect::<Result<Vec<_>>>()?;
        types.extend(unknown.into_iter().zip(told));
    }
}

/// Lets it name the workgroup's variables from any frame. Returns why one of them cannot be believed.
async fn bind_in_wave(stop: &Stop, context: FrameContext, bound: &mut Bound) -> Result<Option<Unavailable>> {
    let (mut shared, mut home) = (HashMap::new(), None);
    for name in &bound.names {
        if let Some(vector) = Vector::named(name) {
            // Fortran counts them from 1, and the debugger knows that best.
            let is_hidden = context.language == Language::Fortran
                || stop.locals(context).await?.iter().any(|local| local.name == *name);
            bound.hidden.extend(is_hidden.then_some(vector));
        } else if name == "warpSize"
            && let Some(size) = stop.debugger.gpu()?.wave_size()
            && !stop.locals(context).await?.iter().any(|local| local.name == *name)
        {
            shared.insert(name.clone(), size);
        } else if let Some((variable, expression)) = stop.workgroup_variable(context, name).await? {
            if let Some(doubt) = &variable.doubt {
                return Ok(Some(Unavailable::new(Lack::Untrusted, format!("`{name}` is {doubt}"))));
            }
            home = home.or(Some(variable.context));
            shared.insert(name.clone(), expression);
        }
    }
    // A pointer that is kept in local memory can lead to each lane's own.
    let is_indirect = |part: &Expr| {
        matches!(part.node, Node::Member { is_indirect: true, .. } | Node::InSpace(_) | Node::Unparsed(_))
    };
    let is_shared =
        shared.len() == bound.names.len() && !bound.lowered.has_convenience() && !bound.lowered.walk().any(is_indirect);
    bound.shared_in = home.filter(|_| is_shared);
    bound.lowered = bound
        .lowered
        .rewrite(&mut |part| if let Node::Name(name) = &part.node { shared.get(name).cloned() } else { None });
    Ok(None)
}
