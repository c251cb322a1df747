//! Textures and surfaces.

use crate::operands::in_list;
use crate::operands::tools::*;

words! {
    /// The shape of an image. One that starts with `a` is an array, and `ms` has several samples in each pixel.
    pub enum Geometry {
        Line = "1d", Plane = "2d", Volume = "3d", Lines = "a1d", Planes = "a2d", Cube = "cube", Cubes = "acube",
        Samples = "2dms", SamplesArray = "a2dms",
    }

    /// A colour of a pixel.
    pub enum Channel { Red = "r", Green = "g", Blue = "b", Alpha = "a" }

    /// What an access outside a surface does.
    pub enum Outside { Trap = "trap", Clamp = "clamp", Zero = "zero" }

    /// A fact about an image or a sampler.
    pub enum Query {
        Width = "width", Height = "height", Depth = "depth", ChannelDataType = "channel_data_type",
        ChannelOrder = "channel_order", NormalizedCoords = "normalized_coords",
        ArraySize = "array_size" if(ptx41), MipmapLevels = "num_mipmap_levels" if(ptx41),
        Samples = "num_samples" if(ptx41), MemoryLayout = "memory_layout" if(ptx42),
        ForceUnnormalizedCoords = "force_unnormalized_coords", FilterMode = "filter_mode",
        AddressMode0 = "addr_mode_0", AddressMode1 = "addr_mode_1", AddressMode2 = "addr_mode_2",
    }

    /// What a handle can be.
    pub enum Opaque { Texture = "texref", Sampler = "samplerref", Surface = "surfref" }
}

/// A variable of this kind, or a register with its handle.
const fn handle(kinds: &[Named]) -> Slot {
    Slot::register(DataType::U64).naming(kinds)
}

operands! {
    /// A texture.
    pub struct Texture at Address from U64 = handle(&[Named::Texture]);
    /// A sampler, which follows its texture.
    pub struct Sampler at Inside from U64 = handle(&[Named::Sampler]);
    /// What the pixels are compared with: an integer, or a `T`.
    pub struct Depth<T> from T = Slot::source(T::TYPE).also_holding(Registers::of(DataType::S32)).taking(Takes::INTEGER);
    /// A surface.
    pub struct Surface at Address from U64 = handle(&[Named::Surface]);
    /// A texture, or for what a sampler decides that too.
    pub struct Queried at Address from U64 = handle(&[Named::Texture]).refined_by(|slot, words| match words.modifier("query") {
        "force_unnormalized_coords" => *slot = handle(&[Named::Sampler]).at(slot.place),
        query if query.contains("mode") => *slot = slot.naming(&[Named::Sampler]),
        _ => {}
    });
}

/// A list of one, two or four.
const fn padded(ty: DataType) -> Slot {
    in_list(Slot::source(ty)).braced(1).taking(Takes::PADDED)
}

/// The dimensions of one image of the geometry.
fn dimensions(words: &Spelling) -> u8 {
    if words.modifier("geometry").ends_with("cube") { 3 } else { words.numbers::<1>("geometry")[0] as u8 }
}

lists! {
    /// A place in an image, after the number of a sample and the index in an array. For a texture, the index is an
    /// integer whatever `T` is.
    pub struct Coordinates<T> at Inside [opsmith_core::Operand; 4] = padded(T::TYPE).taking(Takes::BARE).refined_by(|slot, words| {
        let geometry = words.modifier("geometry");
        slot.count = (dimensions(words) + u8::from(geometry.starts_with('a')) + u8::from(geometry.ends_with("ms")), 4);
        slot.index = (geometry.starts_with('a') && words.types().count() == 2).then_some(geometry.ends_with("ms").into());
    });
    /// What is added to each coordinate, in pixels.
    pub struct Shift<T> [Src<T>; 4] = padded(T::TYPE).refined_by(|slot, words| slot.count = (dimensions(words), 4));
    /// How each coordinate changes along one axis of the screen.
    pub struct Gradient<T> [Src<T>; 4] = padded(T::TYPE).taking(Takes::BARE).holding(Registers::of(T::TYPE)).refined_by(|slot, words| {
        let count = dimensions(words).next_power_of_two();
        slot.count = if words.modifier("geometry").ends_with("cube") { (1, 4) } else { (count, count) };
    });
}

declare! {
    shape Guarded { #[modifiers] pub guard: Guard }
    shape Sampled<D, C> {
        #[def] pub d: Lanes<D>, pub texture: Texture, pub sampler: Option<Sampler>, pub coordinates: Coordinates<C>,
    }
    shape Adjusted<C> {
        pub geometry: Geometry, pub vector: Vector, ..Guarded,
        #[def] pub resident: Option<Also>, pub shift: Option<Shift<S32>>, pub depth: Option<Depth<C>>,
    }
    shape Placed { pub surface: Surface, pub coordinates: Coordinates<S32> }
    shape Bounded { pub geometry: Geometry, pub outside: Outside, ..Guarded }

    group(encoding = PTX) {
        group(require(
            resident => on(sm60.., ptx71), shift | depth => on(ptx43),
            .cube | .acube => !shift, .3d => !depth,
        )) {
            for (Name, name, what, clauses, of_integers, fields) in [
                (Tex, "tex", "", {}, {}, {}),
                (TexBase, "tex.base", " at its largest size", {}, {}, {}),
                (TexLevel, "tex.level", " at a level of detail", { !.2dms, !.a2dms }, {}, { pub level: Src<C> }),
                (TexGrad, "tex.grad", " at the level of detail that suits two gradients", {
                    !.2dms, !.a2dms, .cube | .acube => on(ptx43)
                }, { .3d & (coordinates(float) | coordinates(predicate)) => on(..sm90) }, {
                    pub along_x: Gradient<F32>, pub along_y: Gradient<F32>
                }),
            ] {
                for (integers, floats, halves) in [(
                    { require(!.cube, !.acube), require($of_integers) }, { require(!.2dms, !.a2dms) }, all(sm53.., ptx42),
                )] {
                    /// Samples a texture{what}. With `depth`, it compares that with the pixels.
                    #[instruction(name = $name, require($clauses),
                        require(.f16x2 => vector(.v2) & !d(predicate), !.f16x2 => vector(.v4)),
                        form(types(u32, s32, f32), types(s32), $integers),
                        form(types(f16, f16x2), types(s32), predicate = $halves, $integers),
                        form(types(u32, s32, f32), types(f32), $floats),
                        form(types(f16, f16x2), types(f32), predicate = $halves, $floats))]
                    pub struct $Name<D: Scalar, C: Scalar> { ..Sampled<D, C>, $fields, ..Adjusted<C> }
                }
            }

            /// One colour of each of the four pixels that sampling would blend.
            #[instruction(first(channel), form(types(u32, s32, f32), types(f32)),
                require(vector => .v4, geometry => .2d | .a2d | .cube | .acube, !.2d => on(ptx43)))]
            pub struct Tld4<D: Scalar, C: Scalar> { ..Sampled<D, C>, pub channel: Channel, ..Adjusted<C> }
        }

        group(suffix = "b32") {
            /// A fact about a texture or a sampler.
            #[instruction]
            pub struct Txq { #[def] pub d: Reg<B32>, pub texture: Queried, pub query: Query, ..Guarded }

            /// The size of a texture at a level of detail.
            #[instruction(name = "txq.level", predicate = ptx43, require(query => .width | .height | .depth))]
            pub struct TxqLevel { #[def] pub d: Reg<B32>, pub texture: Texture, pub level: Src<S32>, pub query: Query, ..Guarded }

            /// A fact about a surface.
            #[instruction(require(
                query => .width | .height | .depth | .channel_data_type | .channel_order | .array_size | .memory_layout))]
            pub struct Suq { #[def] pub d: Reg<B32>, pub surface: Surface, pub query: Query, ..Guarded }
        }

        /// Whether a handle is of this kind.
        #[instruction]
        pub struct Istypep { #[def] pub p: Reg<Pred>, pub a: Src<U64>, pub kind: Opaque, ..Guarded }

        group(last(outside), require(geometry => .1d | .2d | .3d | .a1d | .a2d)) {
            group(form(types(b8, b16, b32), require(!.v8)), form(types(b64), require(vector => .v2))) {
                /// Reads the bytes of a surface.
                #[instruction(name = "suld.b", require(cache => .ca | .cg | .cs | .cv))]
                pub struct Suld<T: Scalar> {
                    #[def] pub d: Loaded<T>, ..Placed, ..Bounded, pub cache: Option<Cache>, pub vector: Option<Vector>,
                }

                /// Writes them.
                #[instruction(name = "sust.b", require(cache => .wb | .cg | .cs | .wt))]
                pub struct Sust<T: Scalar> {
                    ..Placed, pub value: Stored<T>, ..Bounded, pub cache: Option<Cache>, pub vector: Option<Vector>,
                }
            }

            /// Writes a pixel, in the format of the surface.
            #[instruction(name = "sust.p", form(types(b32)),
                require(cache => .wb | .cg | .cs | .wt, !.v8, .a1d | .a2d => on(ptx41)))]
            pub struct SustPixel<T: Scalar> {
                ..Placed, pub value: Stored<T>, ..Bounded, pub cache: Option<Cache>, pub vector: Option<Vector>,
            }

            group(require(!.a1d, !.a2d)) {
                /// Updates the bytes of a surface.
                #[instruction(name = "sured.b",
                    form(types(b32), require(op => .and | .or)),
                    form(types(u32, s32), require(op => .add | .min | .max)),
                    form(types(u64), require(op => .add | .min | .max, !.add => on(ptx81))),
                    form(types(s64), predicate = ptx81, require(op => .min | .max)))]
                pub struct Sured<T: Scalar> { ..Placed, pub value: Roomy<T>, pub op: Reduction, ..Bounded }

                /// Updates a pixel.
                #[instruction(name = "sured.p",
                    form(types(b32), require(op => .add | .min | .max | .and | .or)),
                    form(types(b64), predicate = ptx81, require(op => .min | .max)))]
                pub struct SuredPixel<T: Scalar> { ..Placed, pub value: Roomy<T>, pub op: Reduction, ..Bounded }
            }
        }
    }
}
