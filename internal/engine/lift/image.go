package lift

import (
	"fmt"

	"github.com/wavetank/wavetank/internal/amdgpu/isa"
	"github.com/wavetank/wavetank/internal/amdgpu/texture"
	"github.com/wavetank/wavetank/internal/engine/ir"
	"github.com/wavetank/wavetank/internal/engine/wave"
)

// An image instruction has a variant for each kind of image, and for each sampler. So only the address and the size
// of the image are symbolic here. Those with a sampler go on in sample.go.
var imageDefs = []def{
	onImage("image_load", noLevel, loadTexel).approximately(convertedFormat),
	onImage("image_load_mip", givenLevel, loadTexel).approximately(convertedFormat),
	onImage("image_store", noLevel, storeTexel).approximately(convertedFormat),
	onImage("image_store_mip", givenLevel, storeTexel).approximately(convertedFormat),
	onImage("image_get_resinfo", givenLevel, describeImage),

	// A kernel's lanes are no pixels, so their neighbours give no gradients.
	onImage("image_sample", noLevel, sampleImage).also("image_sample_lz").approximately(filtered),
	onImage("image_sample_l", givenLevel, sampleImage).approximately(filtered),
	onImage("image_sample_d", fromGradients, sampleImage).approximately(filtered),
	onImage("image_sample_d_g16", fromHalfGradients, sampleImage).approximately(filtered),
	onImage("image_gather4", noLevel, gatherQuad).also("image_gather4_lz").approximately(filtered),
	onImage("image_gather4_l", givenLevel, gatherQuad).approximately(filtered),
}

const (
	convertedFormat approximation = "converts formats by Direct3D's rules; the hardware's last bit is not published"
	filtered        approximation = "filters in single precision, with weights in steps of 1/256; " +
		"the hardware's bits are not published"
)

// The features that refusals name.
const (
	otherDim        = "a cube map or several samples"
	shortDescriptor = "r128"
	residency       = "lwe"
)

// A levelSource says how an instruction chooses a level of a mipmap.
type levelSource uint8

const (
	noLevel    levelSource = iota // it takes the first
	givenLevel                    // after the coordinates
	fromGradients
	fromHalfGradients
)

// An imageAccess is an image instruction whose descriptors have been read.
type imageAccess struct {
	*lifter
	isa.Image
	texture.Kind
	codec   codec
	sampler texture.Sampler
	levels  levelSource
	place   ir.Place

	base                 U64
	size                 [3]U32 // of the first level. The last is the depth, or the number of layers
	rowPitch, slicePitch U32    // in bytes, and in rows
}

func onImage(mnemonic string, levels levelSource, meaning func(*imageAccess)) def {
	return define(mnemonic, func(l *lifter) {
		a := &imageAccess{lifter: l, Image: l.in.Image, levels: levels, place: l.vectorPlace(ir.Global, transfer{})}
		switch {
		case a.Dim == isa.DimCube || a.Dim >= isa.Dim2DMSAA:
			l.refuse(otherDim)
		case a.R128:
			l.refuse(shortDescriptor)
		case a.LWE:
			l.refuse(residency)
		}
		a.Channels = max(a.Channels, 1)
		l.keepsHalf = a.D16 && present(l.in.Dst)
		if present(a.Sampler) && l.gpu.Waits.Sample != l.gpu.Waits.Load {
			a.place.Counters = ir.SampleCounter
		}
		l.counters = a.place.Counters
		if err := a.readKind(); err != nil {
			a.faultUnless(l.Bool(false), err.Error())
			return
		}
		a.readExtent()
		meaning(a)
	})
}

// faultUnless lets a wave pass that has no active lane, since its registers may hold anything.
func (a *imageAccess) faultUnless(ok Bool, reason string) {
	a.Require(ok.Or(a.noLanes(wave.Exec)), reason)
}

const (
	malformedImage = "the image descriptor is malformed: %v. Pass an image, a texture object or a surface object " +
		"that has been created, and not yet destroyed"
	unsupportedSampler = "the sampler descriptor is malformed or unsupported: %v. Pass one that the runtime has made"
)

// readKind reads all of the descriptors that chooses a variant.
func (a *imageAccess) readKind() (err error) {
	var image [texture.ImageDwords]uint32
	var sampler [texture.SamplerDwords]uint32
	var fields []ir.Field
	var values []*uint32
	add := func(o isa.Operand, dwords []uint32, i int, mask uint32) {
		if mask != 0 && present(o) {
			fields, values = append(fields, ir.Field{Reg: register(o, i), Mask: mask}), append(values, &dwords[i])
		}
	}
	for i, mask := range texture.KindBits {
		add(a.in.Mem.Resource, image[:], i, mask)
	}
	for i := range sampler {
		add(a.Sampler, sampler[:], i, ^uint32(0))
	}
	variant := a.specialize(fields...)
	for i, value := range values {
		*value = variant[i]
	}

	a.Kind, err = texture.KindOf(image)
	if err != nil {
		return fmt.Errorf(malformedImage, err)
	}
	a.sampler, err = texture.SamplerOf(sampler)
	if err != nil {
		return fmt.Errorf(unsupportedSampler, err)
	}
	a.codec = codec{a.Format, a.Swizzle}
	a.sampler.Unnormalized = a.sampler.Unnormalized || a.Unnormalized
	return nil
}

// readExtent reads the rest of the image's descriptor.
func (a *imageAccess) readExtent() {
	d := a.dwords(a.in.Mem.Resource, a.allLanes())
	get := func(f texture.Field) U32 { return field(d[f.Dword], f.Low, f.Width) }
	a.base = ir.Pack(get(texture.BaseLow), get(texture.BaseHigh))
	a.size = [3]U32{plus(get(texture.LastX), 1), plus(get(texture.LastY), 1), plus(get(texture.LastZ), 1)}
	a.rowPitch, a.slicePitch = get(texture.RowPitch), get(texture.SlicePitch)

	fits := atMost(a.size[0].Mul(a.U32(uint32(a.Size()))), a.rowPitch).And(atMost(a.size[1], a.slicePitch))
	if !a.Large {
		sliceBytes := wideProduct(a.rowPitch, a.slicePitch)
		fits = fits.And(isZero(sliceBytes.Hi().Or(sliceBytes.Lo().MulHigh(a.size[2]))))
	}
	a.faultUnless(fits, fmt.Sprintf(malformedImage, texture.ErrPitches))
}

// axes returns how many positions the instruction gives.
func (a *imageAccess) axes() int {
	if a.Dim == isa.NoDim {
		return a.Axes()
	}
	return a.Dim.Axes()
}

// givesLayer reports whether a layer follows them.
func (a *imageAccess) givesLayer() bool {
	if a.Dim == isa.NoDim {
		return a.Array && a.Layered()
	}
	return a.Dim.Coordinates() > a.Dim.Axes()
}

// addressDword returns dword i of the address. Only on GFX9 can that lie past the last register, and is then zero.
func (a *imageAccess) addressDword(i int) U32 {
	if i >= int(a.Addresses) {
		return a.U32(0)
	}
	return a.Vector(ir.Reg(a.Addr[i]), a.exec())
}

// number returns one of the numbers that start at a dword of the address, as a dword or as a single.
func (a *imageAccess) number(first, i int, halves bool) U32 {
	if !halves {
		return a.addressDword(first + i)
	}
	half := field(a.addressDword(first+i/2), 16*(i%2), 16)
	if present(a.Sampler) {
		return U32(ir.FromHalf(half))
	}
	return half
}

// coordinates returns x, y, and z or the layer, and then the level. Each is unset unless the instruction gives it
// and the image has it. AMD's own kernels take every image for an array of two dimensions, so the two may differ.
func (a *imageAccess) coordinates() (at [3]U32, level U32) {
	first, given := 2*a.gradientDwords(), a.axes()
	for axis := range given {
		at[axis] = a.number(first, axis, a.A16)
	}
	if a.givesLayer() {
		at[2] = a.number(first, given, a.A16)
		given++
	}
	if a.Axes() < 2 {
		at[1] = U32{}
	}
	if a.Axes() < 3 && !a.Layered() {
		at[2] = U32{}
	}
	if a.levels == givenLevel {
		level = a.number(first, given, a.A16)
	}
	return at, level
}

// A mipLevel is where a level lies within the image.
type mipLevel struct {
	size     [3]U32
	firstRow U32
}

// level returns the one with a number, or the first if that is unset.
func (a *imageAccess) level(n U32) mipLevel {
	m := mipLevel{a.size, a.U32(0)}
	if n == (U32{}) || a.Levels == 1 {
		return m
	}
	for axis := range a.Axes() {
		m.size[axis] = a.size[axis].Shr(n).Max(a.U32(1))
	}
	twice := shl(a.size[1], 1)
	m.firstRow = twice.Sub(twice.Shr(n)).Add(n) // as in [texture.FirstRow]
	return m
}

// address returns that of a texel. Unset coordinates are zero.
func (a *imageAccess) address(m mipLevel, at [3]U32) U64 {
	for axis, x := range at {
		if x == (U32{}) {
			at[axis] = a.U32(0)
		}
	}
	row, column := m.firstRow.Add(at[1]), at[0].Mul(a.U32(uint32(a.Size())))
	if a.Large {
		rows := wideProduct(at[2], a.slicePitch).Add(row.Extend())
		return rows.Mul(a.rowPitch.Extend()).Add(column.Extend()).Add(a.base)
	}
	return at[2].Mul(a.slicePitch).Add(row).Mul(a.rowPitch).Add(column).Extend().Add(a.base)
}

// exactTexel finds the one that integer coordinates name, and the active lanes for which the image has it.
func (a *imageAccess) exactTexel() (address U64, inside Bool) {
	at, n := a.coordinates()
	m, inside := a.level(n), a.exec()
	if n != (U32{}) {
		inside = inside.And(n.Less(a.U32(uint32(a.Levels))))
	}
	for axis, x := range at {
		if x != (U32{}) {
			inside = inside.And(x.Less(m.size[axis]))
		}
	}
	return a.address(m, at), inside
}

// deliverMasked writes the channels that dmask asks for.
func (a *imageAccess) deliverMasked(c codec, channel func(i int) U32) {
	var channels []U32
	for i := range c.Swizzle {
		if a.Channels>>i&1 != 0 {
			channels = append(channels, channel(i))
		}
	}
	a.deliverChannels(c, channels, a.D16)
}

// loadTexel reads zeros outside the image.
func loadTexel(a *imageAccess) {
	address, inside := a.exactTexel()
	texel := a.Load(a.place, address, a.Size(), inside)
	for i, dword := range texel {
		texel[i] = orZero(inside, dword)
	}
	a.deliverMasked(a.codec, func(i int) U32 { return a.codec.channel(texel, i) })
}

// storeTexel does nothing outside the image.
func storeTexel(a *imageAccess) {
	if a.Number == texture.SRGB {
		a.faultUnless(a.Bool(false), "an image in sRGB can only be read. Write it through a view with linear channels")
		return
	}
	address, inside := a.exactTexel()
	a.Store(a.place, address, a.Size(), inside, a.codec.texel(a.sentChannels(a.codec, a.data(), a.Channels, a.D16))...)
}

// describeImage returns the size of a level, with any layers after it, and last the number of levels.
func describeImage(a *imageAccess) {
	n, levels := a.number(0, 0, a.A16), a.U32(uint32(a.Levels))
	size := a.level(n).size
	if a.Geometry == texture.Image1DArray {
		size[1] = size[2]
	}
	a.deliverMasked(codec{Format: texture.Format{Number: texture.UInt}}, func(i int) U32 {
		if i == len(size) {
			return levels
		}
		return orZero(n.Less(levels), size[i])
	})
}
