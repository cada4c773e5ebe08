package comgr

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
)

// A library is a loaded COMGR. After a call has failed, the rest do nothing.
// Nothing is released, since the process ends after one action.
type library struct {
	dl           uintptr // from dlopen
	major, minor uintptr
	err          error // the first
}

// A handle is one of the library's structures of a single integer, which travel as that integer.
type handle = uintptr

func load(path string) (*library, error) {
	dl, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("cannot load COMGR: %w", err)
	}
	c := &library{dl: dl}
	c.status("get_version", uintptr(unsafe.Pointer(&c.major)), uintptr(unsafe.Pointer(&c.minor)))
	switch {
	case c.err != nil:
		return nil, fmt.Errorf("%s is not COMGR: %w", path, c.err)
	case c.major != 2 && c.major != 3:
		return nil, fmt.Errorf("%s is COMGR %d.%d, and only versions 2 and 3 are known: use clang",
			path, c.major, c.minor)
	}
	return c, nil
}

// status calls a function, and returns its amd_comgr_status_t.
//
//go:uintptrescapes
func (c *library) status(name string, args ...uintptr) uint32 {
	var function uintptr
	if c.err == nil {
		function, c.err = purego.Dlsym(c.dl, "amd_comgr_"+name)
	}
	if c.err != nil {
		return 0
	}
	status, _, _ := purego.SyscallN(function, args...)
	return uint32(status)
}

// call calls a function that should not fail.
//
//go:uintptrescapes
func (c *library) call(name string, args ...uintptr) {
	if status := c.status(name, args...); status != 0 {
		c.err = fmt.Errorf("amd_comgr_%s failed with status %d", name, status)
	}
}

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func (c *library) newSet() (set handle) {
	c.call("create_data_set", uintptr(unsafe.Pointer(&set)))
	return set
}

func (c *library) add(set handle, kind dataKind, name string, content []byte) {
	if len(content) == 0 {
		content = []byte("\n") // it takes nothing empty
	}
	var data handle
	c.call("create_data", uintptr(kind), uintptr(unsafe.Pointer(&data)))
	c.call("set_data", data, uintptr(len(content)), uintptr(unsafe.Pointer(&content[0])))
	c.call("set_data_name", data, uintptr(unsafe.Pointer(cString(name))))
	c.call("data_set_add", set, data)
}

func (c *library) newInfo(isa string, language uintptr, options []string) (info handle) {
	c.call("create_action_info", uintptr(unsafe.Pointer(&info)))
	c.call("action_info_set_logging", info, 1)
	c.call("action_info_set_language", info, language)
	if status := c.status("action_info_set_isa_name", info, uintptr(unsafe.Pointer(cString(isa)))); status != 0 {
		c.err = fmt.Errorf("this COMGR does not know %s: choose a newer compiler", isa)
	}

	var pinner runtime.Pinner
	defer pinner.Unpin()
	list := make([]*byte, len(options)+1) // never empty
	for i, option := range options {
		list[i] = cString(option)
		pinner.Pin(list[i])
	}
	c.call("action_info_set_option_list", info, uintptr(unsafe.Pointer(&list[0])), uintptr(len(options)))
	return info
}

// do runs an action. If it fails, the results still hold its log.
func (c *library) do(action uintptr, info, inputs, results handle) (succeeded bool) {
	return c.status("do_action", action, info, inputs, results) == 0
}

func (c *library) contents(set handle, kind dataKind) (all [][]byte) {
	var count uintptr
	c.call("action_data_count", set, uintptr(kind), uintptr(unsafe.Pointer(&count)))
	for i := range count {
		var data handle
		var size uintptr
		c.call("action_data_get_data", set, uintptr(kind), i, uintptr(unsafe.Pointer(&data)))
		c.call("get_data", data, uintptr(unsafe.Pointer(&size)), 0)
		content := make([]byte, size+1) // never empty
		c.call("get_data", data, uintptr(unsafe.Pointer(&size)), uintptr(unsafe.Pointer(&content[0])))
		all = append(all, content[:size])
	}
	return all
}
