//! `ALLOCATE`, `DEALLOCATE`, `MOVE_ALLOC` and `C_F_POINTER`.

use super::Lowerer;
use super::cells::BASE;
use super::lifetime::Release;
use super::place::{Element, Place, Scalar};
use super::size::{ONE, Size, Sizes};
use crate::asr::{Expr, Flags, Intrinsic, Op};
use std::iter::repeat_n;
use terrace_dialects::{Build, FloatPredicate, arith, key, llvm};
use terrace_ir::{Type, Value};

/// The values that gfortran gives `STAT=` and `ERRMSG=`.
const ALLOCATED_ALREADY: Status = (5014, "Attempt to allocate an allocated object");
const NO_MEMORY: Status = (5014, "Allocation would exceed memory limit");
const NOT_ALLOCATED: Status = (1, "Attempt to deallocate an unallocated object");

type Status = (i64, &'static str);

impl<'a> Lowerer<'a> {
    /// Runs `then` unless `failed`, in which case the status and message are set, or the program ends.
    fn unless_failed(
        &mut self,
        failed: Value,
        ((code, reason), message): (Status, &str),
        options: &'a [Expr],
        then: impl FnOnce(&mut Self),
    ) {
        let Some(stat) = options[0].present() else {
            self.fail_if(failed, message);
            return then(self);
        };
        let mut then = Some(then);
        self.branch(failed, |this, has_failed| {
            if !has_failed {
                return then.take().into_iter().for_each(|then| then(this));
            }
            let stat = this.place(stat);
            this.store_size(&stat, Size::Known(code));
            if let Some(errmsg) = options[1].present() {
                let (errmsg, text) =
                    (this.place(errmsg), this.constant_place(&Expr::text(reason.as_bytes(), errmsg.span)));
                this.store(&errmsg, Scalar::Memory(text));
            }
        });
    }

    pub fn allocate(&mut self, args: &'a [Expr]) {
        let [object, source, mold, _, _, ranges @ ..] = args else { return };
        let Some(cell) = self.cell_of(object) else { return };
        let (from, mut bounds) = (source.present().map(|source| self.array(source)), self.bounds(ranges));
        let mut element = from.as_ref().map_or(self.element(object.ty.base), |from| from.element);
        if let Some(from) = from.as_ref().filter(|_| ranges.is_empty()) {
            bounds = self.bounds_from(from, source);
        } else if mold.op == Op::TypeSpec || (!mold.is_absent() && !ranges.is_empty()) {
            element = self.element_of(mold, false);
        } else if !mold.is_absent() {
            let model = self.object(mold);
            element = model.element;
            bounds = self.bounds_from(&self.array_in(model), mold);
        }
        if let (crate::asr::Base::Class(id), None) = (element.base, element.dynamic_type) {
            element.base = crate::asr::Base::Derived(id);
        }
        let (element, name) = (self.allocated_element(&cell, element), self.program.designator_name(object));
        self.b.span = object.span;
        let is_taken = if cell.variable.is(Flags::ALLOCATABLE) {
            let old = self.load_pointer(cell.address, BASE);
            self.is_not_null(old)
        } else {
            self.b.bool(false)
        };
        self.unless_failed(
            is_taken,
            (ALLOCATED_ALREADY, &format!("'{name}' is already allocated")),
            &args[3..],
            |this| {
                let block = this.try_allocate(element, &bounds.iter().map(|bound| bound.1).collect::<Sizes>());
                let has_no_memory = this.is_null(block);
                this.unless_failed(
                    has_no_memory,
                    (NO_MEMORY, &format!("there is not enough memory to allocate '{name}'")),
                    &args[3..],
                    |this| {
                        let place = this.contiguous(block, element, bounds);
                        match &from {
                            Some(from) => {
                                this.conform(&place.extents(), &from.extents);
                                this.copy_into(&place, from);
                            }
                            None => this.initialize(&place),
                        }
                        this.point(&cell, &place);
                    },
                );
            },
        );
    }

    /// Null if there is no room. The size is also estimated in floating point, where it cannot wrap around.
    fn try_allocate(&mut self, element: Element, extents: &[Size]) -> Value {
        let (known, computed): (Sizes, Sizes) =
            extents.iter().copied().chain([element.bytes]).partition(|size| size.known().is_some());
        let mut estimate =
            self.b.float(Type::F64, known.iter().filter_map(|size| size.known()).map(|size| size as f64).product());
        for size in computed {
            let size = self.value(size);
            let size = self.b.cast(arith::SITOFP, size, Type::F64);
            estimate = self.b.binary(arith::MULF, estimate, size);
        }
        let limit = self.b.float(Type::F64, 2f64.powi(8 * i32::from(self.program.pointer_bytes) - 1));
        let (is_possible, null) = (self.b.cmpf(FloatPredicate::Olt, estimate, limit), self.b.zero(Type::PTR));
        self.guarded(is_possible, null, |this| {
            let bytes = this.total_bytes(element, extents);
            let bytes = this.max(bytes, ONE);
            let bytes = this.value(bytes);
            this.call_c("malloc", &[bytes], &[Type::PTR], Some(key::MALLOC))[0]
        })
    }

    pub fn deallocate(&mut self, args: &'a [Expr]) {
        let Some(cell) = self.cell_of(&args[0]) else { return };
        let place = self.target(&cell);
        let (is_empty, name) = (self.is_null(place.address), self.program.designator_name(&args[0]));
        self.unless_failed(
            is_empty,
            (NOT_ALLOCATED, &format!("'{name}' cannot be deallocated: it is not allocated")),
            &args[1..],
            |this| {
                this.release(&place, Release::Finalize);
                this.free(place.address);
                this.clear(&cell);
            },
        );
    }

    pub fn intrinsic_subroutine(&mut self, intrinsic: Intrinsic, args: &'a [Expr]) {
        let Some(to) = self.cell_of(&args[1]) else { return };
        if intrinsic == Intrinsic::MoveAlloc {
            let Some(from) = self.cell_of(&args[0]) else { return };
            // The source may be a component of what the destination holds now.
            let moved = self.target(&from);
            self.clear(&from);
            self.deallocate_if_allocated(&to, Release::Finalize);
            return self.point(&to, &moved);
        }
        let address = self.evaluate(&args[0]);
        let address = self.b.cast(llvm::INTTOPTR, address, Type::PTR);
        let (ty, mut element) = (to.variable.ty, self.element(to.variable.ty.base));
        if ty.base.is_procedure() {
            self.reset(&to);
            return self.store_pointer(to.address, BASE, address);
        }
        element.bytes = to.declared_bytes.unwrap_or(element.bytes);
        let extents = args[2].present().map_or(Sizes::new(), |shape| self.vector(shape, ty.rank));
        let lowers = args[3]
            .present()
            .map_or(Sizes::from_iter(repeat_n(ONE, extents.len())), |lower| self.vector(lower, ty.rank));
        let place: Place = self.contiguous(address, element, lowers.into_iter().zip(extents));
        self.point(&to, &place);
    }
}
