//! The further components that a think reads and writes.

use crate::tick::{
    parallel::{Columns, untracked},
    prefetch::prefetch_ends,
};
use bevy_ecs::{
    component::Mutable,
    prelude::*,
    query::{ContiguousQueryData, ROQueryItem},
};

/// `&T`, `&mut T`, an `Option` of either, or a tuple of up to six of those. The components must be in
/// tables, which is Bevy's default, and writing one does not trigger `Changed`. No other type can
/// implement it.
pub trait ThinkData: ContiguousQueryData<ReadOnly: ContiguousQueryData> {
    /// The same shape with a slice for each reference.
    type Slices<'a>: Columns + Send;
    /// The same shape with plain references.
    type Row<'a>;

    #[doc(hidden)]
    fn slices<'a>(table: Self::Contiguous<'a, '_>) -> Self::Slices<'a>;
    #[doc(hidden)]
    fn row<'a>(slices: &'a mut Self::Slices<'_>, row: usize) -> Self::Row<'a>;
    #[doc(hidden)]
    fn prefetch(slices: &Self::Slices<'_>, row: usize);
    #[doc(hidden)]
    fn prefetch_item(item: ROQueryItem<'_, '_, Self>);
}

impl<T: Component> ThinkData for &T {
    type Slices<'a> = &'a [T];
    type Row<'a> = &'a T;

    fn slices<'a>(table: Self::Contiguous<'a, '_>) -> Self::Slices<'a> {
        table
    }

    fn row<'a>(slices: &'a mut &[T], row: usize) -> &'a T {
        &slices[row]
    }

    fn prefetch(slices: &&[T], row: usize) {
        prefetch_ends(&slices[row]);
    }

    fn prefetch_item(item: ROQueryItem<'_, '_, Self>) {
        prefetch_ends(item);
    }
}

impl<T: Component<Mutability = Mutable>> ThinkData for &mut T {
    type Slices<'a> = &'a mut [T];
    type Row<'a> = &'a mut T;

    fn slices<'a>(table: Self::Contiguous<'a, '_>) -> Self::Slices<'a> {
        untracked(table)
    }

    fn row<'a>(slices: &'a mut &mut [T], row: usize) -> &'a mut T {
        &mut slices[row]
    }

    fn prefetch(slices: &&mut [T], row: usize) {
        prefetch_ends(&slices[row]);
    }

    fn prefetch_item(item: ROQueryItem<'_, '_, Self>) {
        prefetch_ends(item);
    }
}

impl<D: ThinkData> ThinkData for Option<D> {
    type Slices<'a> = Option<D::Slices<'a>>;
    type Row<'a> = Option<D::Row<'a>>;

    fn slices<'a>(table: Self::Contiguous<'a, '_>) -> Self::Slices<'a> {
        table.map(D::slices)
    }

    fn row<'a>(slices: &'a mut Self::Slices<'_>, row: usize) -> Self::Row<'a> {
        slices.as_mut().map(|slices| D::row(slices, row))
    }

    fn prefetch(slices: &Self::Slices<'_>, row: usize) {
        slices.iter().for_each(|slices| D::prefetch(slices, row));
    }

    fn prefetch_item(item: ROQueryItem<'_, '_, Self>) {
        item.into_iter().for_each(D::prefetch_item);
    }
}

macro_rules! tuple_data {
    ($($part:ident $position:tt),*) => {
        impl<$($part: ThinkData),*> ThinkData for ($($part,)*) {
            type Slices<'a> = ($($part::Slices<'a>,)*);
            type Row<'a> = ($($part::Row<'a>,)*);

            #[allow(clippy::unused_unit, reason = "the tuple of none")]
            fn slices<'a>(_table: Self::Contiguous<'a, '_>) -> Self::Slices<'a> {
                ($($part::slices(_table.$position),)*)
            }

            #[allow(clippy::unused_unit, reason = "the tuple of none")]
            fn row<'a>(_slices: &'a mut Self::Slices<'_>, _row: usize) -> Self::Row<'a> {
                ($($part::row(&mut _slices.$position, _row),)*)
            }

            fn prefetch(_slices: &Self::Slices<'_>, _row: usize) {
                $($part::prefetch(&_slices.$position, _row);)*
            }

            fn prefetch_item(_item: ROQueryItem<'_, '_, Self>) {
                $($part::prefetch_item(_item.$position);)*
            }
        }
    };
}
tuple_data!();
tuple_data!(A 0, B 1);
tuple_data!(A 0, B 1, C 2);
tuple_data!(A 0, B 1, C 2, D 3);
tuple_data!(A 0, B 1, C 2, D 3, E 4);
tuple_data!(A 0, B 1, C 2, D 3, E 4, F 5);
