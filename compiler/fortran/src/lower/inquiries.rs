//! Inquiries about bounds, length, allocation and dynamic type.

use super::Lowerer;
use super::cells::{BASE, RANK};
use super::place::{Place, machine_type};
use super::size::{ONE, Size, Sizes, ZERO};
use super::statics::PARENT_SLOT;
use super::variables::Binding;
use crate::abi;
use crate::asr::{Base, DESCRIPTOR_WORDS, Expr, Flags, Intrinsic, Op, Type};
use std::iter::repeat_n;
use terrace_dialects::{Build, IntPredicate, llvm, scf};
use terrace_ir::{self as ir, Value};

/// The bounds of an array.
enum Bounds {
    Ranked {
        lowers: Sizes,
        extents: Sizes,
    },
    /// Of an assumed-rank array. Its lower bounds count only if it is allocatable or a pointer.
    Described {
        descriptor: Value,
        has_lowers: bool,
    },
}

impl<'a> Lowerer<'a> {
    fn bounds_of(&mut self, array: &'a Expr) -> Bounds {
        if array.ty.rank == Type::ASSUMED_RANK
            && let Some(cell) = self.cell_of(array)
        {
            return Bounds::Described { descriptor: self.readable(&cell), has_lowers: cell.variable.is_indirect() };
        }
        if array.whole().is_some() && !array.has_vector_subscript() {
            let place = self.object(array);
            return Bounds::Ranked {
                lowers: place.dimensions.iter().map(|dimension| dimension.lower).collect(),
                extents: place.extents(),
            };
        }
        let extents = self.array(array).extents;
        Bounds::Ranked { lowers: Sizes::from_iter(repeat_n(ONE, extents.len())), extents }
    }

    fn rank_of(&mut self, bounds: &Bounds) -> Size {
        match bounds {
            Bounds::Ranked { extents, .. } => Size::Known(extents.len() as i64),
            Bounds::Described { descriptor, .. } => self.load_word(*descriptor, RANK),
        }
    }

    /// The extent, lower bound or upper bound of one dimension.
    fn bound(&mut self, intrinsic: Intrinsic, bounds: &Bounds, along: Size) -> Size {
        let (lower, extent) = match bounds {
            Bounds::Ranked { lowers, extents } => (self.pick(lowers, along), self.pick(extents, along)),
            Bounds::Described { descriptor, has_lowers } => {
                let shifted =
                    self.advance(*descriptor, along, Size::Known(3 * self.program.word() as i64), Base::CHARACTER);
                (
                    if *has_lowers { self.load_word(shifted, DESCRIPTOR_WORDS) } else { ONE },
                    self.load_word(shifted, DESCRIPTOR_WORDS + 1),
                )
            }
        };
        if matches!(intrinsic, Intrinsic::Size | Intrinsic::Shape) {
            return extent;
        }
        let lower = self.choose_by((extent, IntPredicate::Eq, ZERO), ONE, lower);
        if intrinsic == Intrinsic::Lbound { lower } else { self.last(lower, extent) }
    }

    /// `SHAPE`, or `LBOUND` or `UBOUND` of all dimensions.
    pub fn bounds_inquiry(&mut self, intrinsic: Intrinsic, expr: &'a Expr) -> Place {
        let bounds = self.bounds_of(&expr.args[0]);
        let rank = self.rank_of(&bounds);
        let result = self.temporary(self.element(expr.ty.base), &[rank]);
        let put = |this: &mut Self, along: Size| {
            let (bound, slot) = (this.bound(intrinsic, &bounds, along), this.at(&result, &[along]));
            this.store_size(&slot, bound);
        };
        match rank {
            Size::Known(rank) => (0..rank).for_each(|along| put(self, Size::Known(along))),
            _ => self.for_each(&[rank], |this, along| put(this, along[0])),
        }
        result
    }

    fn element_count(&mut self, bounds: &Bounds) -> Size {
        if let Bounds::Ranked { extents, .. } = bounds {
            return self.product(extents);
        }
        let (rank, total) = (self.rank_of(bounds), self.scalar_temporary(self.program.size_type()));
        self.store_size(&total, ONE);
        self.for_each(&[rank], |this, along| {
            let (so_far, extent) = (this.load_size(&total), this.bound(Intrinsic::Size, bounds, along[0]));
            let product = this.mul(so_far, extent);
            this.store_size(&total, product);
        });
        self.load_size(&total)
    }

    pub fn inquiry(&mut self, intrinsic: Intrinsic, expr: &'a Expr) -> Value {
        use Intrinsic::*;
        let (object, ty) = (&expr.args[0], machine_type(expr.ty.base));
        let number = match intrinsic {
            Size | Lbound | Ubound => {
                let bounds = self.bounds_of(object);
                self.size_or_bound(intrinsic, &bounds, &expr.args[1], object.ty.rank)
            }
            Rank => {
                let bounds = self.bounds_of(object);
                self.rank_of(&bounds)
            }
            Len | StorageSize => {
                let mut element = self.element_of(object, false);
                if let Base::Class(_) = element.base {
                    element.bytes = self.max(element.bytes, self.element(element.base).bytes);
                }
                if intrinsic == Len {
                    self.length(element)
                } else {
                    self.mul(element.bytes, super::size::Size::Known(8))
                }
            }
            Loc => {
                let address = if object.ty.base.is_procedure() {
                    self.procedure_value(object).0
                } else {
                    self.object(object).address
                };
                return self.b.cast(llvm::PTRTOINT, address, ty);
            }
            Present => {
                let address = match object.whole().map(|id| self.binding(id)) {
                    Some(Binding::Place(Place { address, .. })) => address,
                    Some(Binding::Cell(cell)) => cell.address,
                    _ => return self.b.bool(true),
                };
                return self.is_not_null(address);
            }
            Allocated | Associated => return self.is_associated(object, expr.args.get(1).and_then(Expr::present)),
            IsContiguous => return self.is_contiguous(object),
            _ => {
                let (own, other) = (self.dynamic_type(object), self.dynamic_type(&expr.args[1]));
                return if intrinsic == SameTypeAs {
                    self.same_type(own, other)
                } else {
                    self.extends_type(own, other)
                };
            }
        };
        self.integer_from(number, ty)
    }

    fn size_or_bound(&mut self, intrinsic: Intrinsic, bounds: &Bounds, dim: &'a Expr, rank: u8) -> Size {
        let along_dim = |this: &mut Self| match this.dimension_argument(dim, rank.min(Type::MAX_RANK).into()) {
            Some(along) => this.bound(intrinsic, bounds, along),
            None => this.element_count(bounds),
        };
        if !self.program.has(dim, Flags::OPTIONAL) {
            return along_dim(self);
        }
        let (address, all) = (self.object(dim).address, self.element_count(bounds));
        let (is_present, all) = (self.is_not_null(address), self.value(all));
        Size::Computed(self.guarded(is_present, all, |this| {
            let size = along_dim(this);
            this.value(size)
        }))
    }

    fn is_contiguous(&mut self, array: &'a Expr) -> Value {
        let descriptor = match self.cell_of(array) {
            Some(cell) => cell.address,
            None => {
                let place = self.object(array);
                self.descriptor(&place, false)
            }
        };
        let answer = self.runtime(&abi::IS_CONTIGUOUS, &[descriptor])[0];
        self.b.cmpi_imm(IntPredicate::Ne, answer, 0)
    }

    fn is_associated(&mut self, pointer: &'a Expr, target: Option<&'a Expr>) -> Value {
        if pointer.op == Op::Null || target.is_some_and(|target| target.op == Op::Null) {
            return self.b.bool(false);
        }
        if pointer.ty.base.is_procedure() {
            let own = self.procedure_value(pointer).0;
            let other = target.map_or(own, |target| self.procedure_value(target).0);
            return self.same_type(own, other);
        }
        let Some(target) = target else {
            let Some(cell) = self.cell_of(pointer) else { return self.b.bool(true) };
            let readable = self.readable(&cell);
            let address = self.load_pointer(readable, BASE);
            return self.is_not_null(address);
        };
        let (own, other) = (self.object(pointer), self.object(target));
        let (has_same_start, has_bytes) =
            (self.same_type(own.address, other.address), self.compare(IntPredicate::Sgt, own.element.bytes, ZERO));
        let mut is_same =
            if pointer.ty.base.is_character() { self.both(has_same_start, has_bytes) } else { has_same_start };
        for (a, b) in own.dimensions.iter().zip(&other.dimensions) {
            let (is_single, has_same_stride) =
                (self.compare(IntPredicate::Eq, a.extent, ONE), self.compare(IntPredicate::Eq, a.stride, b.stride));
            let tests = [
                self.compare(IntPredicate::Eq, a.extent, b.extent),
                self.compare(IntPredicate::Sgt, a.extent, ZERO),
                self.either(is_single, has_same_stride),
            ];
            is_same = tests.into_iter().fold(is_same, |all, test| self.both(all, test));
        }
        is_same
    }

    /// An unallocated or disassociated object has its declared type; `CLASS(*)` then has none, which is null.
    fn dynamic_type(&mut self, object: &'a Expr) -> Value {
        let element = self.element_of(object, false);
        let word = self.type_word(element);
        let (Base::Class(id), true) = (element.base, element.dynamic_type.is_some()) else { return word };
        let (is_unset, declared) = (self.is_null(word), self.type_word(self.element(Base::Derived(id))));
        self.b.select(is_unset, declared, word)
    }

    /// Whether two addresses are the same and not null.
    fn same_type(&mut self, own: Value, other: Value) -> Value {
        let (is_same, is_set) = (self.b.cmpi(IntPredicate::Eq, own, other), self.is_not_null(own));
        self.both(is_same, is_set)
    }

    /// Walks up the chain of parents' tables.
    fn extends_type(&mut self, own: Value, ancestor: Value) -> Value {
        let ty = ir::Type::PTR;
        let walk = self.b.op(scf::WHILE, &[own], &[ty], &[]);
        let regions = [self.b.new_region(), self.b.new_region()];
        self.b.set_regions(walk, &regions);
        let test = self.b.enter(regions[0], &[ty]);
        let word = self.b.args(test)[0];
        let (is_derived, differs) = (self.is_derived_word(word), self.b.cmpi(IntPredicate::Ne, word, ancestor));
        let goes_on = self.both(is_derived, differs);
        self.b.op(scf::CONDITION, &[goes_on, word], &[], &[]);
        let step = self.b.enter(regions[1], &[ty]);
        let parent = self.load_pointer(self.b.args(step)[0], PARENT_SLOT);
        self.b.leave(walk, &[parent]);
        let reached = self.b.result(walk);
        let (is_found, is_unlimited) = (self.b.cmpi(IntPredicate::Eq, reached, ancestor), self.is_null(ancestor));
        self.either(is_found, is_unlimited)
    }
}
