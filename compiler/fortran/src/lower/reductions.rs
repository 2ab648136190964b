//! `SUM`, `MAXLOC` and their kin. Each goes through its array once, in array element order, and a search
//! stops at its answer.
//!
//! The accumulators are viewed with the array's own rank and a stride of zero in the reduced dimensions, so that
//! one loop nest serves whole reductions and those along a dimension, constant or not.

use super::Lowerer;
use super::arrays::Array;
use super::place::{Dimension, Element, Place, Scalar, machine_type};
use super::size::{ONE, Size, Sizes, ZERO};
use crate::asr::{Base, Expr, Flags, Intrinsic, Op, Operator};
use terrace_dialects::{Build, FloatPredicate, IntPredicate, arith};
use terrace_ir::{Type, Value};

/// A search of this few elements is quicker with no branch.
const SHORT_SEARCH: i64 = 7;

impl<'a> Lowerer<'a> {
    /// The dimension, counted from 0, that a `DIM` argument names among `rank`.
    pub fn dimension_argument(&mut self, dim: &'a Expr, rank: usize) -> Option<Size> {
        let dim = self.optional_size(dim)?;
        let along = self.sub(dim, ONE);
        if self.checks {
            let is_outside = self.compare(IntPredicate::Uge, along, Size::Known(rank as i64));
            self.fail_if(is_outside, &format!("DIM must be from 1 to {rank}"));
        }
        Some(along)
    }

    /// `sizes` less the one at `along`.
    pub fn without(&mut self, sizes: &[Size], along: Size) -> Sizes {
        (0..)
            .zip(sizes.windows(2))
            .map(|(at, pair)| self.choose_by((Size::Known(at), IntPredicate::Slt, along), pair[0], pair[1]))
            .collect()
    }

    /// `sizes` with `new` put in at `along`.
    pub fn with(&mut self, sizes: &[Size], along: Size, new: Size) -> Sizes {
        let choose = |at: usize| {
            let (here, before) = (Size::Known(at as i64), at.checked_sub(1).map_or(new, |before| sizes[before]));
            let later = self.choose_by((here, IntPredicate::Eq, along), new, before);
            self.choose_by((here, IntPredicate::Slt, along), sizes.get(at).copied().unwrap_or(new), later)
        };
        (0..=sizes.len()).map(choose).collect()
    }

    /// A `MASK` argument, which selects everything if it is absent at run time.
    pub fn mask_argument(&mut self, mask: Option<&'a Expr>, extents: &[Size]) -> Option<Array<'a>> {
        let mask = mask?.present()?;
        if !self.program.has(mask, Flags::OPTIONAL) {
            let mask = self.array(mask);
            self.conform(extents, &mask.extents);
            return Some(mask);
        }
        let place = self.object(mask);
        Some(Array::new(place.extents(), place.element, move |this, position| {
            let (is_present, yes) = (this.is_not_null(place.address), this.b.bool(true));
            Scalar::Number(this.guarded(is_present, yes, |this| {
                let element = this.at(&place, position);
                this.load(&element)
            }))
        }))
    }

    pub fn masked(&mut self, mask: Option<&Array<'a>>, position: &[Size], then: impl FnOnce(&mut Self)) {
        match mask {
            Some(mask) => {
                let is_selected = self.get_number(mask, position);
                self.when(is_selected, then);
            }
            None => then(self),
        }
    }

    /// Accumulators for reducing `extents` along one dimension or all, and their view with the array's rank.
    fn accumulators(&mut self, element: Element, extents: &[Size], along: Option<Size>) -> (Place, Place) {
        let kept = along.map_or(Sizes::new(), |along| self.without(extents, along));
        let result = self.temporary(element, &kept);
        let strides: Sizes = result.dimensions.iter().map(|dimension| dimension.stride).collect();
        let strides = along.map_or(Sizes::new(), |along| self.with(&strides, along, ZERO));
        let dimensions = strides.into_iter().map(|stride| Dimension { lower: ONE, extent: ZERO, stride }).collect();
        (result.clone(), Place { dimensions, ..result })
    }

    fn fill(&mut self, place: &Place, value: Scalar) {
        let value = self.array_of(value, place.element.base);
        self.copy_into(place, &value);
    }

    pub fn reduction(&mut self, intrinsic: Intrinsic, expr: &'a Expr) -> Place {
        let (array, base) = (self.array(&expr.args[0]), expr.ty.base);
        let along = self.dimension_argument(&expr.args[1], array.extents.len());
        let mask = self.mask_argument(expr.args.get(2), &array.extents);
        self.b.span = expr.span;
        let element = if base.is_character() { array.element } else { self.element(base) };
        let (result, view) = self.accumulators(element, &array.extents, along);
        // The extreme of no reals is `HUGE`, but that of some may be infinite, or NaN if they all are. So it starts as
        // a NaN, which any element replaces, and which has bits of its own to show that none has.
        let unseen = match (intrinsic, base) {
            (Intrinsic::Maxval | Intrinsic::Minval, Base::Real(4)) => Some((Type::I32, 0x7fd7_e22a)),
            (Intrinsic::Maxval | Intrinsic::Minval, Base::Real(8)) => Some((Type::I64, 0x7ffa_fc45_5c0d_e22a_i64)),
            _ => None,
        };
        match intrinsic.identity(base) {
            Some(_) if let Some((ty, bits)) = unseen => {
                let bits = self.b.int(ty, bits);
                let start = self.b.cast(arith::BITCAST, bits, machine_type(base));
                self.fill(&result, Scalar::Number(start));
            }
            Some(identity) => {
                let identity = self.literal(&identity);
                self.fill(&result, identity);
            }
            None => {
                let bytes = self.total_bytes(element, &result.extents());
                self.fill_bytes(result.address, if intrinsic == Intrinsic::Minval { 0xff } else { 0 }, bytes);
            }
        }
        let accumulate = |this: &mut Self, total: &Place, position: &[Size]| {
            this.masked(mask.as_ref(), position, |this| {
                let (next, so_far) = (this.get(&array, position), Scalar::Memory(total.clone()));
                let combined = this.combine(intrinsic, base, so_far, next);
                this.store(total, combined);
            });
        };
        if matches!(intrinsic, Intrinsic::Any | Intrinsic::All) && result.dimensions.is_empty() {
            let is_open = |this: &mut Self| {
                let so_far = this.load(&result);
                if intrinsic == Intrinsic::All { so_far } else { this.b.not(so_far) }
            };
            self.search(&array.extents, &[], &is_open, &|this, position| accumulate(this, &result, position));
        } else if along == Some(ZERO) && !base.is_character() {
            // Along the first dimension, the total stays in a register until its column is done.
            self.for_each(&array.extents[1..], |this, outer| {
                let (total, slot) = (this.scalar_temporary(base), this.at(&result, outer));
                this.store(&total, Scalar::Memory(slot.clone()));
                this.for_each(&array.extents[..1], |this, inner| accumulate(this, &total, &[inner, outer].concat()));
                this.store(&slot, Scalar::Memory(total));
            });
        } else {
            self.for_each(&array.extents, |this, position| {
                let total = this.at(&view, position);
                accumulate(this, &total, position);
            });
        }
        if let Some(((ty, bits), identity)) = unseen.zip(intrinsic.identity(base)) {
            self.for_each(&result.extents(), |this, position| {
                let (slot, identity) = (this.at(&result, position), this.literal(&identity));
                let found = this.load(&slot);
                let own = this.b.cast(arith::BITCAST, found, ty);
                let is_unseen = this.b.cmpi_imm(IntPredicate::Eq, own, bits);
                let value = this.select_scalar(is_unseen, identity, Scalar::Number(found));
                this.store(&slot, value);
            });
        }
        result
    }

    /// Like `for_each`, but may stop once `is_open` fails. `outer` is the position in the dimensions after `extents`.
    fn search(
        &mut self,
        extents: &[Size],
        outer: &[Size],
        is_open: &dyn Fn(&mut Self) -> Value,
        visit: &dyn Fn(&mut Self, &[Size]),
    ) {
        let size = extents.iter().try_fold(1i64, |size, extent| size.checked_mul(extent.known()?));
        let Some((&last, inner)) = extents.split_last().filter(|_| size.is_none_or(|size| size > SHORT_SEARCH)) else {
            return self.for_each(extents, |this, position| visit(this, &[position, outer].concat()));
        };
        let counter = self.scalar_temporary(self.program.size_type());
        self.store_size(&counter, ZERO);
        let goes_on = |this: &mut Self| {
            let (is_open, no) = (is_open(this), this.b.bool(false));
            this.guarded(is_open, no, |this| {
                let at = this.load_size(&counter);
                this.compare(IntPredicate::Slt, at, last)
            })
        };
        self.structured_while(goes_on, |this| {
            let at = this.load_size(&counter);
            this.search(inner, &[&[at], outer].concat(), is_open, visit);
            let next = this.add(at, ONE);
            this.store_size(&counter, next);
        });
    }

    /// `REDUCE`. Its last operand is a call of the operation.
    pub fn general_reduction(&mut self, expr: &'a Expr) -> Place {
        let [array, dim, mask, identity, call] = [0, 1, 2, 3, 4].map(|index| &expr.args[index]);
        let array = self.array(array);
        if self.is_needed(super::lifetime::Helper::Release, array.element.base) {
            self.refuse(expr.span, "REDUCE of a type with allocatable components or final procedures is not supported");
        }
        let (along, mask) =
            (self.dimension_argument(dim, array.extents.len()), self.mask_argument(Some(mask), &array.extents));
        let (result, totals) = self.accumulators(array.element, &array.extents, along);
        let (flags, started) = self.accumulators(self.element(Base::LOGICAL), &array.extents, along);
        let no = self.b.bool(false);
        self.fill(&flags, Scalar::Number(no));
        if let Some(identity) = identity.present() {
            let identity = self.scalar(identity);
            self.fill(&result, identity);
        }
        self.for_each(&array.extents, |this, position| {
            this.masked(mask.as_ref(), position, |this| {
                let (next, total, started) =
                    (this.get(&array, position), this.at(&totals, position), this.at(&started, position));
                let (has_started, yes) = (this.load(&started), this.b.bool(true));
                this.branch(has_started, |this, has_started| {
                    let operands = [None, Some(Scalar::Memory(total.clone())), Some(next.clone())];
                    let value = if has_started { this.apply(call, &operands) } else { next.clone() };
                    this.store(&total, value);
                });
                this.store(&started, Scalar::Number(yes));
            });
        });
        result
    }

    pub fn combine(&mut self, intrinsic: Intrinsic, base: Base, total: Scalar, next: Scalar) -> Scalar {
        let next = if intrinsic == Intrinsic::Count { self.convert(next, Base::LOGICAL, base) } else { next };
        let opcode = match intrinsic.combiner() {
            Op::Binary(operator) => return self.binary(operator, base, total, next),
            Op::Intrinsic(Intrinsic::Iand) => arith::ANDI,
            Op::Intrinsic(Intrinsic::Ior) => arith::ORI,
            Op::Intrinsic(Intrinsic::Ieor) => arith::XORI,
            _ if base.is_integer() || matches!(base, Base::Real(4 | 8)) => {
                return self.extremum(intrinsic == Intrinsic::Maxval, base, total, next);
            }
            _ => {
                let (total, next) = (self.loaded(total), self.loaded(next));
                let wins = self.beats(intrinsic == Intrinsic::Maxval, false, base, next.clone(), total.clone());
                return self.select_scalar(wins, next, total);
            }
        };
        let (total, next) = (self.number(total), self.number(next));
        Scalar::Number(self.b.binary(opcode, total, next))
    }

    fn beats(&mut self, is_max: bool, or_equals: bool, base: Base, next: Scalar, best: Scalar) -> Value {
        let operator = match (is_max, or_equals) {
            (true, false) => Operator::Greater,
            (true, true) => Operator::GreaterEqual,
            (false, false) => Operator::Less,
            (false, true) => Operator::LessEqual,
        };
        let wins = self.binary(operator, base, next, best);
        self.number(wins)
    }

    pub fn location_of(&mut self, intrinsic: Intrinsic, expr: &'a Expr) -> Place {
        let (array, element) = (self.array(&expr.args[0]), self.element(expr.ty.base));
        let along = self.dimension_argument(&expr.args[1], array.extents.len());
        let (mask, back) = (self.mask_argument(expr.args.get(2), &array.extents), self.logical_option(&expr.args[3]));
        let (_, best) = self.accumulators(array.element, &array.extents, along);
        let (result, found) = match along {
            Some(_) => self.accumulators(element, &array.extents, along),
            None => {
                let vector = self.temporary(element, &[Size::Known(array.extents.len() as i64)]);
                (vector.clone(), Place::scalar(vector.address, element))
            }
        };
        let zero = self.b.zero(machine_type(element.base));
        self.fill(&result, Scalar::Number(zero));
        let visit = |this: &mut Self, position: &[Size]| {
            this.masked(mask.as_ref(), position, |this| {
                let next = this.get(&array, position);
                let (next, best, found) = (this.loaded(next), this.at(&best, position), this.at(&found, position));
                let so_far = this.load(&found);
                let is_first = this.b.cmpi(IntPredicate::Eq, so_far, zero);
                let wins = this.wins_location(intrinsic, (is_first, back), &next, &best);
                this.when(wins, |this| {
                    this.store(&best, next);
                    for index in 0..if along.is_some() { 1 } else { position.len() as i64 } {
                        let at = this.pick(position, along.unwrap_or(Size::Known(index)));
                        let (subscript, slot) = (
                            this.add(at, ONE),
                            if along.is_some() { found.clone() } else { this.at(&result, &[Size::Known(index)]) },
                        );
                        this.store_size(&slot, subscript);
                    }
                });
            });
        };
        let has_one_answer = along.is_none() || array.extents.len() == 1;
        if intrinsic == Intrinsic::Locate && has_one_answer && self.truth(back) == Some(false) {
            let is_open = |this: &mut Self| {
                let so_far = this.load(&Place::scalar(result.address, element));
                this.b.cmpi(IntPredicate::Eq, so_far, zero)
            };
            self.search(&array.extents, &[], &is_open, &visit);
        } else {
            self.for_each(&array.extents, visit);
        }
        result
    }

    fn wins_location(
        &mut self,
        intrinsic: Intrinsic,
        (is_first, back): (Value, Value),
        next: &Scalar,
        best: &Place,
    ) -> Value {
        if intrinsic == Intrinsic::Locate {
            let (matches, may_replace) = (self.number(next.clone()), self.either(is_first, back));
            return self.both(matches, may_replace);
        }
        let (is_max, base, best) =
            (intrinsic == Intrinsic::Maxloc, best.element.base, self.loaded(Scalar::Memory(best.clone())));
        let mut wins = self.beats(is_max, false, base, next.clone(), best.clone());
        if self.truth(back) != Some(false) {
            let ties = self.beats(is_max, true, base, next.clone(), best.clone());
            wins = self.b.select(back, ties, wins);
        }
        if let (Base::Real(_), &Scalar::Number(best), &Scalar::Number(next)) = (base, &best, next) {
            let (was_nan, is_number) =
                (self.b.cmpf(FloatPredicate::Une, best, best), self.b.cmpf(FloatPredicate::Oeq, next, next));
            let replaces_nan = self.both(was_nan, is_number);
            wins = self.either(wins, replaces_nan);
        }
        self.either(is_first, wins)
    }
}
