package hsa

import (
	"math"
	"slices"
	"testing"
	"unsafe"

	"github.com/wavetank/wavetank/internal/amdgpu/target"
	"github.com/wavetank/wavetank/internal/amdgpu/texture"
	"github.com/wavetank/wavetank/internal/hsa/abi"
	"github.com/wavetank/wavetank/internal/testenv"
)

// plane describes 8x4 texels of four bytes.
func (f *fixture) plane() ImageRequest {
	request := ImageRequest{Agent: f.gpu.handle, Access: abi.ACCESS_PERMISSION_RW}
	request.ImageDescriptor = abi.ImageDescriptor{
		Geometry: abi.EXT_IMAGE_GEOMETRY_2D, Width: 8, Height: 4, Format: linearBytes,
	}
	return request
}

func TestBadImagesAreRefused(t *testing.T) {
	const (
		format, size = abi.EXT_STATUS_ERROR_IMAGE_FORMAT_UNSUPPORTED, abi.EXT_STATUS_ERROR_IMAGE_SIZE_UNSUPPORTED
		pitch        = abi.EXT_STATUS_ERROR_IMAGE_PITCH_UNSUPPORTED
	)
	linear := func(row, slice uint64) func(*ImageRequest) {
		return func(r *ImageRequest) {
			r.Geometry, r.Depth = abi.EXT_IMAGE_GEOMETRY_3D, 2
			r.Layout, r.RowPitch, r.SlicePitch = abi.EXT_IMAGE_DATA_LAYOUT_LINEAR, row, slice
		}
	}
	f := start(t)
	for _, c := range []struct {
		change func(*ImageRequest)
		status abi.Status
		said   string
	}{
		{func(r *ImageRequest) { r.Agent = f.cpu.handle }, abi.STATUS_ERROR_INVALID_AGENT, ""},
		{func(r *ImageRequest) { r.Geometry = 8 }, abi.STATUS_ERROR_INVALID_ARGUMENT, ""},
		{func(r *ImageRequest) { r.Format.ChannelOrder = 99 }, format, "channel order 99"},
		{func(r *ImageRequest) { r.Geometry = abi.EXT_IMAGE_GEOMETRY_2DDEPTH }, format, "geometry 6"},
		{func(r *ImageRequest) { r.Height = 0 }, size, "[8 0 1] texels"},
		{func(r *ImageRequest) { r.Width = 1<<32 + 8 }, size, "[4294967304 4 1] texels"},
		{func(r *ImageRequest) { r.MipmapLevels = 5 }, size, "at most 4 levels"},
		{linear(100, 0), pitch, "a pitch of 100"},
		{linear(1<<32, 0), pitch, "a pitch of 4294967296"},
		{linear(256, 768), pitch, "slices of 4 rows"},
		{linear(256, 1<<40), pitch, "a pitch of 1099511627776"},
	} {
		request := f.plane()
		c.change(&request)
		f.want(errorOf(f.ImageDataInfo(request)), c.status)
		f.wantSaid(c.said)
	}
}

func TestCopiesStayWithinAnImageAndItsMemory(t *testing.T) {
	f := start(t)
	request, agent, texels := f.plane(), f.gpu.handle, unsafe.Pointer(&f.words(32)[0])
	f.want(errorOf(f.CreateImage(request, unsafe.Add(texels, 4))), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.wantSaid("align it to 256 bytes")

	image, color := testenv.Must(f.CreateImage(request, texels)), [4]uint32{}
	wraps := abi.ImageRegion{Offset: abi.Dim3{X: math.MaxUint32}, Range: abi.Dim3{X: 2, Y: 1, Z: 1}}
	f.want(f.ClearImage(agent, image, wraps, &color[0]), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.wantSaid("not all in an image of [8 4 1]")
	f.want(errorOf(f.ImageLevel(agent, image, 1, nil)), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.want(f.DestroySampler(agent, image), abi.STATUS_ERROR_INVALID_ARGUMENT)

	request.Height = 1000
	tooLarge := testenv.Must(f.CreateImage(request, texels))
	all := abi.ImageRegion{Range: abi.Dim3{X: 8, Y: 1000, Z: 1}}
	f.want(f.ClearImage(agent, tooLarge, all, &color[0]), abi.STATUS_ERROR_INVALID_ARGUMENT)
	f.wantSaid("not all in one allocation")
}

func TestAGPUWithoutATextureUnitHasNoImages(t *testing.T) {
	f := start(t, "WAVETANK_GPU=gfx942")
	request := f.plane()
	f.want(errorOf(f.ImageDataInfo(request)), abi.STATUS_ERROR_INVALID_AGENT)
	f.wantSaid("gfx942 has no images")
	capability := testenv.Must(f.ImageCapability(request.Agent, request.Geometry, request.Format, request.Layout))
	limits := decode[[2]uint32](f.ImageLimit(request.Agent, abi.EXT_AGENT_INFO_IMAGE_2D_MAX_ELEMENTS))
	if capability != 0 || limits != [2]uint32{} {
		t.Errorf("it claims %#x, up to %v", capability, limits)
	}
}

func TestADestroyedDescriptorIsMalformedForAWhile(t *testing.T) {
	f := start(t)
	texels := unsafe.Pointer(&f.words(32)[0])
	first := testenv.Must(f.CreateImage(f.plane(), texels))
	dwords := (*[texture.ImageDwords]uint32)(unsafe.Pointer(&f.descriptors.live[first].slot[0]))
	testenv.Check(t, errorOf(texture.KindOf(*dwords)))
	testenv.Check(t, f.DestroyImage(f.gpu.handle, first))
	for range spareDescriptors {
		testenv.Must(f.CreateImage(f.plane(), texels))
	}
	if _, err := texture.KindOf(*dwords); err == nil {
		t.Error("a kernel could still use it")
	}
}

func TestColorsOfEachNumberFormat(t *testing.T) {
	single := math.Float32bits
	for _, c := range []struct {
		order abi.ChannelOrder
		kind  abi.ChannelType
		color []uint32
		want  []byte
	}{
		{abi.EXT_IMAGE_CHANNEL_ORDER_RG, abi.EXT_IMAGE_CHANNEL_TYPE_SIGNED_INT8, []uint32{1 << 31, 300}, []byte{128, 127}},
		{abi.EXT_IMAGE_CHANNEL_ORDER_R, abi.EXT_IMAGE_CHANNEL_TYPE_SNORM_INT8, []uint32{single(-7)}, []byte{0x81}},
		{abi.EXT_IMAGE_CHANNEL_ORDER_R, abi.EXT_IMAGE_CHANNEL_TYPE_HALF_FLOAT, []uint32{single(-2)}, []byte{0, 0xc0}},
		{abi.EXT_IMAGE_CHANNEL_ORDER_A, abi.EXT_IMAGE_CHANNEL_TYPE_FLOAT, []uint32{3: 0x01020304}, []byte{4, 3, 2, 1}},
		{
			abi.EXT_IMAGE_CHANNEL_ORDER_RGB, abi.EXT_IMAGE_CHANNEL_TYPE_UNORM_SHORT_555,
			[]uint32{single(1), 0, 0},
			[]byte{0, 0x7c},
		},
	} {
		m := texture.Image{}
		f := abi.ImageFormat{ChannelType: c.kind, ChannelOrder: c.order}
		m.Format, m.Swizzle, _ = formatOf(target.GFX90A, abi.EXT_IMAGE_GEOMETRY_2D, f)
		if got := texelOf(&m, c.color); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got % x, want % x", f, got, c.want)
		}
	}
}
