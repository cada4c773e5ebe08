package program

import (
	"fmt"
	"strings"

	"github.com/wavetank/wavetank/internal/run/hsalib"
)

// coreCalls are the system calls of the core and of Go's runtime, with their parameters as Valgrind names them.
// Its suppressions take no wildcard for these.
const coreCalls = `
	clock_gettime:clk_id,tp close:fd epoll_create1:flags epoll_ctl:epfd,event,fd,op
	epoll_pwait:epfd,events,maxevents,sigmask,sigsetsize,timeout epoll_wait:epfd,events,maxevents,timeout
	exit_group:status fcntl:arg,cmd,fd,lock fstat:buf,fd fstatat:buf,dfd,file_name ftruncate:fd,length
	futex:futex,futex2,op,timeout,uaddr2,utime,val,val3 getcwd:buf,size getdents64:count,dirp,fd
	getrandom:buf,count,cpu,flags lseek:fd,offset,whence madvise:advice,length,start memfd_create:flags,uname
	mincore:length,start,vec mmap:fd,flags,length,offset,prot,start mremap:flags,new_addr,new_size,old_addr,old_size
	mprotect:addr,len,prot msync:flags,length,start munmap:length,start nanosleep:rem,req
	openat:dfd,filename,flags,mode pipe2:filedes pread64:buf,count,fd,offset
	prlimit64:new_rlim,old_rlim,pid,resource read:buf,count,fd readlinkat:buf,bufsiz,dfd,path
	renameat:newdfd,newpath,olddfd,oldpath rt_sigprocmask:how,oldset,set,sigsetsize sched_getaffinity:len,mask,pid
	sigaltstack:oss,ss sys_eventfd2:count,flags tgkill:sig,tgid,tid uname:buf unlinkat:dfd,pathname write:buf,count,fd`

// valgrindSuppressions hides what Memcheck makes of Go's stacks, in the core and in generated code. It takes a switch
// between two near goroutines for a call or a return, and then holds Go's heap between them to be unwritten or dead.
func valgrindSuppressions() string {
	var text strings.Builder
	suppress := func(kind string, objects ...string) {
		fmt.Fprintf(&text, "{\nwavetank\nMemcheck:%s\nobj:%s\n}\n", kind, strings.Join(objects, "\nobj:"))
	}
	const core = "*/" + hsalib.Core
	for kind := range strings.FieldsSeq("Addr1 Addr2 Addr4 Addr8 Addr16 Addr32 Value4 Value8 Cond") {
		suppress(kind, core)
		suppress(kind, "/memfd:wavetank*")
	}
	for entry := range strings.FieldsSeq(coreCalls) {
		call, parameters, _ := strings.Cut(entry, ":")
		for parameter := range strings.SplitSeq(parameters, ",") {
			kind := fmt.Sprintf("Param\n%s(%s)", call, parameter)
			suppress(kind, core)
			suppress(kind, "*/libc.so*", core) // with cgo, the runtime makes some of them through libc
		}
	}
	return text.String()
}
