//! From what the user has typed to the memory that it means.

use super::layout::Layout;
use super::region::{Element, Extent};
use super::{Dtype, Region, aten, containers};
use crate::lanes;
use crate::model::expression::{BinaryOp, Node};
use crate::model::number::Scalar;
use crate::model::types::Bounds;
use crate::model::{Address, Expr, FrameContext, NumberFormat, Space, Type, TypeKind, Value, Variable, view_suffix};
use crate::stop::{FrameRef, Stop};
use crate::{Error, Result};
use futures_util::future::try_join_all;
use std::rc::Rc;

const MAX_CALLERS: usize = 32;

/// An expression or an address, and its suffixes: `C,128x64,bf16`.
#[derive(Clone, Debug, PartialEq)]
pub struct Source<'a> {
    pub expression: &'a str,
    /// Empty if none is given.
    pub shape: Vec<usize>,
    pub format: Option<NumberFormat>,
}

impl<'a> Source<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (expression, view, shape) = view_suffix::split_with_shape(text);
        Self { expression, shape, format: view.format }
    }

    /// In `call`, or else in the nearest caller that has one of its names as a variable: a fault is often in a callee.
    pub async fn locate_from(&self, stop: &Stop, call: FrameRef) -> Result<(FrameRef, Region)> {
        let why = match self.locate(stop, call).await {
            Err(why @ (Error::Refused(_) | Error::Other(_))) => why,
            found => return Ok((call, found?)),
        };
        for index in call.index..stop.stack(call.thread, call.lane).await?.len().min(call.index + MAX_CALLERS) {
            let own = FrameRef { index, ..call };
            let Ok(context) = stop.context(own).await else { continue };
            let names = Expr::parse(self.expression, context.language).variables();
            match stop.locals(context).await.is_ok_and(|locals| locals.iter().any(|local| names.contains(&local.name)))
            {
                true if own == call => break,
                true => return Ok((own, self.locate(stop, own).await?)),
                false => {}
            }
        }
        Err(why)
    }

    /// It assigns nothing and calls nothing.
    pub async fn locate(&self, stop: &Stop, call: FrameRef) -> Result<Region> {
        let (mut region, count) = Box::pin(find(stop, call, self.expression)).await?;
        if let Some(format) = self.format {
            region = region.seen_as(format)?;
        }
        match (count, &self.shape[..]) {
            (None, []) => Ok(region),
            (None, shape) => region.shaped(shape),
            (Some(count), []) => region.shaped(&[count]),
            (Some(_), _) => fail!("`{}` has a length already. Write a shape as in `128x64`.", self.expression),
        }
    }
}

/// The region, and the count if that is an expression too, as in `in,n`.
async fn find(stop: &Stop, call: FrameRef, text: &str) -> Result<(Region, Option<usize>)> {
    if let Some(address) = Address::parse(text) {
        let region = Region::new(stop.context_or_caller(call).await?, address, Element::untyped(), Extent::Unknown);
        return Ok((Region { name: text.into(), ..region }, None));
    }
    if text.split_once('#').is_some_and(|(space, _)| space.chars().all(char::is_alphabetic)) {
        fail!("`{text}` is not `SPACE#OFFSET[,SHAPE][,TYPE]`. Spaces: local, private, global.");
    }
    let frame = Frame { stop, context: stop.context(call).await? };
    let whole = lanes::parse(stop, frame.context, text).await;
    if lanes::bind(stop, frame.context, &whole).await??.has_effects() {
        fail!("`{text}` would change the program or call a function");
    }
    let bad_suffix = |suffix: &str| {
        error!("`{suffix}` is not a length, a shape such as 128x64, or a type. Types: {}.", NumberFormat::names())
    };
    let (expression, name, count) = match (whole.parts(), text.rsplit_once(',')) {
        ((Node::Binary(BinaryOp::Comma), [buffer, count]), _) => {
            let print = |part: &Expr| part.print(frame.context.language);
            (buffer, print(buffer), Some(frame.number(count).await.map_err(|_| bad_suffix(&print(count)))?))
        }
        ((Node::Unparsed(_), _), Some((_, suffix))) if !suffix.contains([')', ']', '>', '}']) => {
            return Err(bad_suffix(suffix.trim()));
        }
        _ => (&whole, text.to_owned(), None),
    };
    if let (Node::Binary(BinaryOp::Comma), [_, suffix]) = expression.parts() {
        return Err(bad_suffix(&suffix.print(frame.context.language)));
    }
    let region = match Address::parse(&name) {
        Some(address) => Region::new(frame.context, address, Element::untyped(), Extent::Unknown),
        None => {
            frame.check_names(expression).await?;
            frame.region(expression).await?
        }
    };
    Ok((Region { name, ..region }, count))
}

/// The lane's frame in which a buffer is named.
#[derive(Clone, Copy)]
pub(super) struct Frame<'a> {
    stop: &'a Stop,
    pub context: FrameContext,
}

impl Frame<'_> {
    async fn value(self, expression: &Expr) -> Result<Value> {
        Ok(Box::pin(lanes::value(self.stop, self.context, expression)).await??)
    }

    pub async fn number(self, expression: &Expr) -> Result<usize> {
        let value = self.value(expression).await?;
        let number = value.number().and_then(|number| usize::try_from(number.integer()?).ok());
        number.ok_or_else(|| error!("`{expression}` is {value}, which is no length"))
    }

    /// `length` numbers of an array, from its element `first` on.
    pub async fn numbers(self, array: &Expr, first: usize, length: usize) -> Result<Vec<usize>> {
        let each = (first..first + length).map(async |at| self.number(&array.index(at)).await);
        try_join_all(each).await
    }

    /// `None` if the expression means nothing here.
    pub async fn definition(self, expression: &Expr) -> Option<Rc<Type>> {
        Box::pin(lanes::definition(self.stop, self.context, expression)).await
    }

    /// In a host frame, the name of a device's variable leads to zeros that are not its value.
    async fn check_names(self, expression: &Expr) -> Result<()> {
        if self.context.thread.wave().is_some() {
            return Ok(());
        }
        let locals = self.stop.locals(self.context).await?;
        for name in expression.variables().iter().filter(|name| locals.iter().all(|local| local.name != **name)) {
            if self.stop.debugger.is_device_variable(name).await {
                fail!(
                    "`{name}` is a variable of the device, of which the host has only a placeholder. Read it from a kernel's frame."
                );
            }
        }
        Ok(())
    }

    async fn region(self, expression: &Expr) -> Result<Region> {
        // The debugger would fetch all of `p[0]@n` to tell its type.
        if let (Node::Binary(BinaryOp::Repeat), [first, length]) = expression.ungrouped().parts() {
            return self.run(first, Some(self.number(length).await?)).await;
        }
        let name = expression.print(self.context.language);
        let Some(definition) = self.definition(expression).await else {
            self.value(expression).await?;
            fail!("`{name}` has no type");
        };
        match &definition.referent().kind {
            TypeKind::Pointer(_) => self.at_pointer(expression).await,
            TypeKind::Array(_, length) => self.array(expression, *length).await,
            TypeKind::FortranArray(_, bounds) => self.fortran_array(expression, bounds).await,
            TypeKind::Record(_) | TypeKind::Opaque if aten::is_tensor(self, expression).await => {
                Box::pin(aten::tensor(self, expression)).await
            }
            TypeKind::Record(_) | TypeKind::Opaque | TypeKind::Vector(_) | TypeKind::Packed(_) => {
                match Box::pin(containers::region(self, expression)).await? {
                    Some(region) => Ok(region),
                    None => self.object(expression).await,
                }
            }
            _ => fail!("`{name}` is one `{}`, and not an array, a pointer or a container", definition.name),
        }
    }

    /// What a pointer leads to, whose length is unknown.
    pub async fn at_pointer(self, pointer: &Expr) -> Result<Region> {
        let Variable { declared, value, .. } = Box::pin(lanes::describe(self.stop, self.context, pointer)).await?;
        let value = match value {
            Some(value) => value?,
            None => self.value(pointer).await?,
        };
        let definition = self.definition(pointer).await.unwrap_or_default();
        let address = value.address().ok_or_else(|| error!("`{pointer}` is {value}, which is no address"))?;
        let target = definition.pointee().unwrap_or(&definition);
        let address = match self.stop.debugger.gpu().ok().filter(|_| self.context.thread.wave().is_some()) {
            // Each of the two can lack the address space.
            Some(gpu) => gpu.pointee(address, declared.pointee().filter(|own| own.storage.is_some()).unwrap_or(target)),
            None => address,
        };
        let row = target.lengths();
        let first = row.iter().fold(pointer.pointee(), |array, _| array.index(0));
        let element = self.element(&first, target.innermost()).await;
        Ok(Region { row, ..Region::new(self.context, address, element, Extent::Unknown) })
    }

    async fn element(self, first: &Expr, own: &Type) -> Element {
        let size = async || self.number(&first.size()).await.unwrap_or(0);
        let of_size = |size, make: fn(usize) -> Scalar| {
            matches!(size, 1 | 2 | 4 | 8).then(|| Element::of(Dtype::Number(make(size)), 1))
        };
        let numbers = match own.kind {
            TypeKind::Void => return Element::untyped(),
            TypeKind::Number(scalar) => Some(Element::of(Dtype::Number(scalar), 1)),
            TypeKind::Packed(packed) => Some(Element::of_format(packed.format)),
            TypeKind::Vector(Some(scalar)) => Some(Element::of(Dtype::Number(scalar), size().await / scalar.size())),
            TypeKind::Bool if size().await == 1 => Some(Element::of(Dtype::Bool, 1)),
            TypeKind::Bool | TypeKind::Enum { .. } => of_size(size().await, Scalar::Signed),
            TypeKind::Pointer(_) => of_size(size().await, Scalar::Hex),
            _ => complex(own.bare_name()),
        };
        let element = match numbers.filter(|element| element.size > 0) {
            Some(element) => element,
            None => Element { size: size().await, ..Element::untyped() },
        };
        Element { type_name: own.bare_name().into(), ..element }
    }

    /// `length` is 0 if it is unknown.
    pub async fn array(self, array: &Expr, length: usize) -> Result<Region> {
        self.run(&array.index(0), (length > 0).then_some(length)).await
    }

    /// An element and those that follow it.
    async fn run(self, first: &Expr, length: Option<usize>) -> Result<Region> {
        let region = self.at_pointer(&first.address()).await?;
        let extent = match (length, region.address.space, self.context.thread.wave()) {
            (Some(length), ..) => Extent::Declared(Layout::dense(&[&[length], &region.row[..]].concat())),
            (None, Space::Local, Some(key)) => {
                let debugger = &self.stop.debugger;
                let end = debugger.gpu()?.local_memory_size(debugger, &self.stop.wave(key).await?).await?;
                let room = end.and_then(|end| end.checked_sub(region.address.offset));
                let count = room.and_then(|room| (room as usize).checked_div(region.element.size));
                count.map_or(Extent::Unknown, Extent::ToEnd)
            }
            (None, ..) => Extent::Unknown,
        };
        Ok(Region { extent, ..region })
    }

    /// One struct or vector, as its own bytes.
    async fn object(self, object: &Expr) -> Result<Region> {
        let region = self.at_pointer(&object.address()).await?;
        Ok(Region { extent: Extent::Declared(Layout::dense(&[])), ..region })
    }

    /// A section such as `a(1:n:2, :)` has strides, which show in the addresses of neighbours.
    async fn fortran_array(self, array: &Expr, bounds: &[Bounds]) -> Result<Region> {
        let at = |moved: Option<usize>| {
            let index = |(axis, own): (usize, &Bounds)| Expr::integer(own.lower + i64::from(moved == Some(axis)));
            array.subscript(bounds.iter().enumerate().map(index))
        };
        let address_of = async |element: &Expr| {
            // gdb takes `&a%b(1)` for `(&a%b)(1)`.
            let value = self.value(&Expr::new(Node::Group, [element.clone()]).address()).await?;
            value.address().ok_or_else(|| error!("`{}` has no address", array.print(self.context.language)))
        };
        let (address, own) = (address_of(&at(None)).await?, self.definition(&at(None)).await.unwrap_or_default());
        let element = self.element(&at(None), &own).await;
        let mut extent = Extent::Unknown;
        if let Some(shape) = bounds.iter().map(|own| own.length()).collect::<Option<Vec<_>>>() {
            let mut strides = vec![0; shape.len()];
            for axis in (0..shape.len()).filter(|axis| shape[*axis] > 1) {
                let distance = address_of(&at(Some(axis))).await?.offset.checked_sub(address.offset);
                let whole = distance.filter(|bytes| element.size > 0 && bytes.is_multiple_of(element.size as u64));
                strides[axis] =
                    whole.ok_or_else(|| error!("An array that runs backwards cannot be read"))? as usize / element.size;
            }
            extent = Extent::Declared(Layout { shape, strides }.reversed());
        }
        let lower_bounds = Some(bounds.iter().map(|own| own.lower).collect());
        Ok(Region { lower_bounds, ..Region::new(self.context, address, element, extent) })
    }
}

/// A complex number is a last axis of two.
fn complex(name: &str) -> Option<Element> {
    let part = match name {
        "complex(kind=4)" => "float",
        "complex(kind=8)" => "double",
        _ => name.strip_prefix("complex ").or_else(|| name.rsplit_once("complex<")?.1.strip_suffix('>'))?,
    };
    Some(Element::of(Dtype::Number(Scalar::of_c_name(part)?), 2))
}

/// `object.a.b`, for our own names.
pub(super) fn member(object: &Expr, path: &str) -> Expr {
    path.split('.').fold(object.clone(), |object, name| object.member(name).unwrap_or(object))
}
