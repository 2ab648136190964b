//! Intrinsics that rearrange arrays. Where an element of the result is one element of the argument, nothing is copied.

use super::Lowerer;
use super::arrays::Array;
use super::lifetime::Release;
use super::place::{Dimension, Place, Scalar, fits_registers, machine_type};
use super::size::{ONE, Size, Sizes, ZERO};
use crate::abi;
use crate::asr::{Base, Class, Expr, Flags, Intrinsic, Operator};
use terrace_dialects::{Build, IntPredicate, arith};

/// A matrix product that is known to have fewer rows or columns is faster as plain loops.
const MIN_TILED_EXTENT: i64 = 8;

impl<'a> Lowerer<'a> {
    /// An inquiry or transformation whose result is a scalar.
    pub fn scalar_intrinsic(&mut self, intrinsic: Intrinsic, expr: &'a Expr) -> Scalar {
        match intrinsic {
            _ if intrinsic.class() == Class::Inquiry => Scalar::Number(self.inquiry(intrinsic, expr)),
            Intrinsic::Trim | Intrinsic::Repeat => {
                let operands = expr.args.iter().map(|arg| self.scalar(arg)).collect();
                self.string_intrinsic(intrinsic, expr.ty.base, operands)
            }
            _ => {
                let result = self.array_intrinsic(intrinsic, expr);
                self.get(&result, &[])
            }
        }
    }

    pub fn array_intrinsic(&mut self, intrinsic: Intrinsic, expr: &'a Expr) -> Array<'a> {
        let place = match intrinsic {
            Intrinsic::Transpose => return self.transpose(&expr.args[0]),
            Intrinsic::Spread => return self.spread(&expr.args),
            Intrinsic::Cshift => return self.cshift(&expr.args),
            Intrinsic::Eoshift => self.eoshift(&expr.args),
            Intrinsic::Reshape => self.reshape(expr),
            Intrinsic::Pack => self.pack(&expr.args),
            Intrinsic::Unpack => self.unpack(&expr.args),
            Intrinsic::Matmul => self.matmul(expr),
            Intrinsic::Transfer => self.transfer(expr),
            Intrinsic::Reduce => self.general_reduction(expr),
            _ if intrinsic.is_reduction() => self.reduction(intrinsic, expr),
            _ if intrinsic.is_location() => self.location_of(intrinsic, expr),
            _ => self.bounds_inquiry(intrinsic, expr),
        };
        self.array_in(place)
    }

    fn transpose(&mut self, matrix: &'a Expr) -> Array<'a> {
        let matrix = self.array(matrix);
        if let Some(mut place) = matrix.place {
            place.dimensions.reverse();
            return self.array_in(Place { is_contiguous: false, ..place.rebased() });
        }
        Array::new(matrix.extents.iter().rev().copied().collect(), matrix.element, move |this, at| {
            this.get(&matrix, &[at[1], at[0]])
        })
    }

    fn spread(&mut self, args: &'a [Expr]) -> Array<'a> {
        let source = self.array(&args[0]);
        // Each element is used many times, so it is computed once.
        let source = if source.place.is_none() && args[0].ty.rank > 0 { self.settled(&source) } else { source };
        let (along, copies) =
            (self.dimension_argument(&args[1], source.extents.len() + 1).unwrap_or(ZERO), self.size(&args[2]));
        let copies = self.max(copies, ZERO);
        Array::new(self.with(&source.extents, along, copies), source.element, move |this, position| {
            let position = this.without(position, along);
            this.get(&source, &position)
        })
    }

    /// The `DIM` of a shift, which is 1 if absent now or at run time.
    fn shift_dimension(&mut self, dim: &'a Expr, rank: usize) -> Size {
        if !self.program.has(dim, Flags::OPTIONAL) {
            return self.dimension_argument(dim, rank).unwrap_or(ZERO);
        }
        let (address, first) = (self.object(dim).address, self.b.size(0));
        let is_present = self.is_not_null(address);
        Size::Computed(self.guarded(is_present, first, |this| {
            let along = this.dimension_argument(dim, rank).unwrap_or(ZERO);
            this.value(along)
        }))
    }

    fn cshift(&mut self, args: &'a [Expr]) -> Array<'a> {
        let (array, shifts) = (self.array(&args[0]), self.array(&args[1]));
        let along = self.shift_dimension(&args[2], array.extents.len());
        let extent = self.pick(&array.extents, along);
        let reduced = move |this: &mut Self, shift: Size| {
            let period = this.max(extent, ONE);
            let turns = this.div(shift, period);
            let whole = this.mul(turns, period);
            let rest = this.sub(shift, whole);
            let wrapped = this.add(rest, period);
            this.choose_by((rest, IntPredicate::Slt, ZERO), wrapped, rest)
        };
        let uniform = shifts.extents.is_empty().then(|| self.get_size(&shifts, &[])).map(|shift| reduced(self, shift));
        Array::new(array.extents.clone(), array.element, move |this, position| {
            let (at, rest) = (this.pick(position, along), this.without(position, along));
            let shift = uniform.unwrap_or_else(|| {
                let shift = this.get_size(&shifts, &rest);
                reduced(this, shift)
            });
            let moved = this.add(at, shift);
            let wrapped = this.sub(moved, extent);
            let source = this.choose_by((moved, IntPredicate::Slt, extent), moved, wrapped);
            let source = this.with(&rest, along, source);
            this.get(&array, &source)
        })
    }

    /// Stores an element of a new array, which owns its copy.
    fn put(&mut self, place: &Place, position: &[Size], value: Scalar) {
        let slot = self.at(place, position);
        self.store(&slot, value);
        self.duplicate(&slot);
    }

    fn eoshift(&mut self, args: &'a [Expr]) -> Place {
        let (array, shifts) = (self.array(&args[0]), self.array(&args[1]));
        let base = array.element.base;
        let blank = Place {
            element: self.string_element(base, Size::Known((!base.is_character()).into())),
            ..self.scalar_temporary(base)
        };
        self.fill_bytes(blank.address, 0, blank.element.bytes);
        let boundary = match args[2].present() {
            Some(given) if self.program.has(given, Flags::OPTIONAL) => {
                let given = self.object(given);
                Array::new(given.extents(), given.element, move |this, position| {
                    let (is_absent, own) = (this.is_null(given.address), this.at(&given, position));
                    Scalar::Memory(this.select_place(is_absent, blank.clone(), own))
                })
            }
            Some(given) => self.array(given),
            None => self.array_in(blank),
        };
        let along = self.shift_dimension(&args[3], array.extents.len());
        let (extent, result) = (self.pick(&array.extents, along), self.temporary(array.element, &array.extents));
        self.for_each(&array.extents, |this, position| {
            let (at, rest) = (this.pick(position, along), this.without(position, along));
            let shift = this.get_size(&shifts, &rest);
            let moved = this.add(at, shift);
            let (is_inside, source) = (this.compare(IntPredicate::Ult, moved, extent), this.with(&rest, along, moved));
            this.branch(is_inside, |this, is_inside| {
                let value = if is_inside { this.get(&array, &source) } else { this.get(&boundary, &rest) };
                this.put(&result, position, value);
            });
        });
        self.release_later(&result, Release::Free);
        result
    }

    /// The first `count` elements of an integer vector.
    pub fn vector(&mut self, vector: &'a Expr, count: u8) -> Sizes {
        if let crate::asr::Op::Table(table) = &vector.op {
            return table.elements.iter().filter_map(Expr::as_integer).map(Size::Known).collect();
        }
        let vector = self.array(vector);
        (0..count.into()).map(|index| self.get_size(&vector, &[Size::Known(index)])).collect()
    }

    fn reshape(&mut self, expr: &'a Expr) -> Place {
        let (args, source) = (&expr.args, self.array(&expr.args[0]));
        let extents: Sizes =
            self.vector(&args[1], expr.ty.rank).into_iter().map(|extent| self.max(extent, ZERO)).collect();
        let (mut data, wanted) = (self.flattened(&source), self.product(&extents));
        let given = data.dimensions[0].extent;
        if let Some(pad) = args[2].present() {
            let pad = self.array(pad);
            let (pad, padded) = (self.flattened(&pad), self.temporary(data.element, &[wanted]));
            self.for_each(&[wanted], |this, position| {
                let (beyond, period) = (this.sub(position[0], given), this.max(pad.dimensions[0].extent, ONE));
                let (beyond, period) = (this.value(beyond), this.value(period));
                let in_pad = Size::Computed(this.b.binary(arith::REMSI, beyond, period));
                let (own, filler) = (this.at(&data, position), this.at(&pad, &[in_pad]));
                let is_own = this.compare(IntPredicate::Slt, position[0], given);
                let (address, slot) = (this.b.select(is_own, own.address, filler.address), this.at(&padded, position));
                this.copy_bytes(slot.address, address, slot.element.bytes);
            });
            data = padded;
        } else if self.checks {
            let is_short = self.compare(IntPredicate::Slt, given, wanted);
            self.fail_if(is_short, "RESHAPE has too few elements for its shape");
        }
        let mut result = Place { is_overlaid: data.is_overlaid, ..self.packed(data.address, data.element, &extents) };
        if let Some(order) = args[3].present() {
            let mut stride = data.element.bytes;
            for dim in self.vector(order, expr.ty.rank) {
                let along = self.sub(dim, ONE);
                for (at, dimension) in (0..).zip(&mut result.dimensions) {
                    dimension.stride =
                        self.choose_by((along, IntPredicate::Eq, Size::Known(at)), stride, dimension.stride);
                }
                let extent = self.pick(&extents, along);
                stride = self.mul(stride, extent);
            }
            result.is_contiguous = false;
        }
        result
    }

    /// Returns a counter's value, and adds one to it.
    fn take_next(&mut self, counter: &Place) -> Size {
        let count = self.load_size(counter);
        let next = self.add(count, ONE);
        self.store_size(counter, next);
        count
    }

    fn counter(&mut self) -> Place {
        let counter = self.scalar_temporary(self.program.size_type());
        self.store_size(&counter, ZERO);
        counter
    }

    fn pack(&mut self, args: &'a [Expr]) -> Place {
        let array = self.array(&args[0]);
        let (mask, vector) =
            (self.mask_argument(args.get(1), &array.extents), args[2].present().map(|vector| self.array(vector)));
        let most = self.product(&array.extents);
        let capacity = vector.as_ref().map_or(most, |vector| self.max(most, vector.extents[0]));
        let (mut result, counter) = (self.temporary(array.element, &[capacity]), self.counter());
        self.for_each(&array.extents, |this, position| {
            this.masked(mask.as_ref(), position, |this| {
                let (value, slot) = (this.get(&array, position), this.take_next(&counter));
                this.put(&result, &[slot], value);
            });
        });
        let count = self.load_size(&counter);
        if let Some(vector) = &vector {
            let rest = self.sub(vector.extents[0], count);
            self.for_each(&[rest], |this, position| {
                let slot = this.add(count, position[0]);
                let value = this.get(vector, &[slot]);
                this.put(&result, &[slot], value);
            });
        }
        result.dimensions[0].extent = vector.map_or(count, |vector| vector.extents[0]);
        self.release_later(&result, Release::Free);
        result
    }

    fn unpack(&mut self, args: &'a [Expr]) -> Place {
        let (vector, mask, field) = (self.array(&args[0]), self.array(&args[1]), self.array(&args[2]));
        let (result, counter) = (self.temporary(vector.element, &mask.extents), self.counter());
        self.for_each(&mask.extents, |this, position| {
            let is_selected = this.get_number(&mask, position);
            this.branch(is_selected, |this, is_selected| {
                let next = is_selected.then(|| this.take_next(&counter));
                let value = if is_selected { this.get(&vector, next.as_slice()) } else { this.get(&field, position) };
                this.put(&result, position, value);
            });
        });
        self.release_later(&result, Release::Free);
        result
    }

    /// The library multiplies real matrices. Other products add multiples of the left matrix's columns, so that the
    /// innermost loop has unit stride and no dependence.
    fn matmul(&mut self, expr: &'a Expr) -> Place {
        let (left, right, base) = (self.array(&expr.args[0]), self.array(&expr.args[1]), expr.ty.base);
        let has_unit_stride =
            |place: &Place| place.dimensions.len() == 1 || place.dimensions[0].stride == place.element.bytes;
        let mut left = left.place.clone().filter(has_unit_stride).unwrap_or_else(|| self.copy_of(&left));
        let mut right = self.stored(&right);
        let extents: Sizes =
            left.extents().into_iter().rev().skip(1).chain(right.extents().into_iter().skip(1)).collect();
        let single = Dimension { lower: ONE, extent: ONE, stride: ZERO };
        if left.dimensions.len() == 1 {
            left.dimensions.insert(0, single);
        }
        right.dimensions.extend((right.dimensions.len() == 1).then_some(single));
        let (rows, columns) = (left.dimensions[0].extent, right.dimensions[1].extent);
        let inner = self.conform(&[left.dimensions[1].extent], &[right.dimensions[0].extent])[0];
        let result = self.temporary(self.element(base), &[rows, columns]);
        let bytes = self.total_bytes(result.element, &[rows, columns]);
        self.fill_bytes(result.address, 0, bytes);
        let is_small =
            [rows, columns].iter().any(|extent| extent.known().is_some_and(|extent| extent < MIN_TILED_EXTENT));
        if matches!(base, Base::Real(4 | 8)) && [left.element.base, right.element.base] == [base; 2] && !is_small {
            let strides = left.dimensions.iter().chain(&right.dimensions).map(|dimension| dimension.stride);
            let (intptr, sizes) = (self.ctx.intptr(), [rows, inner, columns].into_iter().chain(strides));
            let shape = self.b.alloca(self.ctx.array_type(7, intptr), 1);
            for (offset, size) in (0..).step_by(self.ctx.size_of(intptr) as usize).zip(sizes) {
                let (size, address) = (self.value(size), self.b.offset(shape, offset));
                self.b.store(size, address);
            }
            let entry = if base == Base::Real(4) { &abi::MATMUL_REAL4 } else { &abi::MATMUL_REAL8 };
            self.runtime(entry, &[result.address, left.address, right.address, shape]);
            return self.packed(result.address, result.element, &extents);
        }
        let (multiply, add) =
            if base.is_logical() { (Operator::And, Operator::Or) } else { (Operator::Multiply, Operator::Add) };
        self.for_each(&[inner, columns], |this, outer| {
            let factor = this.at(&right, outer);
            let factor = this.loaded(Scalar::Memory(factor));
            this.for_each(&[rows], |this, row| {
                let (element, slot) = (this.at(&left, &[row[0], outer[0]]), this.at(&result, &[row[0], outer[1]]));
                let term = this.binary(multiply, base, Scalar::Memory(element), factor);
                let total = this.binary(add, base, Scalar::Memory(slot.clone()), term);
                this.store(&slot, total);
            });
        });
        self.packed(result.address, result.element, &extents)
    }

    fn transfer(&mut self, expr: &'a Expr) -> Place {
        let (from, to) = (expr.args[0].ty, expr.ty.base);
        let source = if from.base.is_logical() && from.rank == 0 {
            let place = self.place(&expr.args[0]);
            self.array_in(place)
        } else {
            self.array(&expr.args[0])
        };
        let element = if fits_registers(to) || matches!(to, Base::Derived(_)) {
            self.element(to)
        } else {
            self.element_of(&expr.args[1], false)
        };
        let is_word = |base| matches!(base, Base::Integer(_) | Base::Real(_));
        if from.rank == 0
            && expr.ty.rank == 0
            && is_word(from.base)
            && is_word(to)
            && source.element.bytes == element.bytes
        {
            let bits = self.get_number(&source, &[]);
            let value = self.b.cast(arith::BITCAST, bits, machine_type(to));
            return self.in_memory(Scalar::Number(value), to);
        }
        let (data, given) = (self.flattened(&source), self.total_bytes(source.element, &source.extents));
        let count = (expr.ty.rank > 0).then(|| match self.optional_size(&expr.args[2]) {
            Some(size) => self.max(size, ZERO),
            None => {
                let unit = self.max(element.bytes, ONE);
                self.count(ONE, given, unit)
            }
        });
        let (result, wanted) = (self.temporary(element, count.as_slice()), self.total_bytes(element, count.as_slice()));
        if given != wanted {
            self.fill_bytes(result.address, 0, wanted);
        }
        let bytes = self.min(given, wanted);
        self.copy_bytes(result.address, data.address, bytes);
        result
    }
}
