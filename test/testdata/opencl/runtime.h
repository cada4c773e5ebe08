const Program &plainKernels() {
    static Program program(R"(
        kernel void square(global int *p) { p[get_global_id(0)] *= p[get_global_id(0)]; }
        kernel void sums(global int *p) { p[get_global_id(0)] = sub_group_reduce_add(1) - get_sub_group_size(); }
        kernel void send(write_only pipe int p) { int id = get_global_id(0); write_pipe(p, &id); }
        kernel void receive(read_only pipe int p, global int *out) {
            int id;
            if (read_pipe(p, &id) == 0) out[id] = id * id;
        })");
    return program;
}

constexpr size_t items = 300;
const vector<int> numbers = table<int>(items, [](int i) { return i; });
const vector<int> squares = table<int>(items, [](int i) { return i * i; });

CASE(buffers) {
    cl_mem a = bufferOf(numbers), b = bufferOf(vector<int>(2 * items));
    plainKernels().launch("square", {items}, a);
    int seven = 7;
    ok(clEnqueueFillBuffer(queue, b, &seven, sizeof seven, 0, 8 * items, 0, nullptr, nullptr));
    ok(clEnqueueCopyBuffer(queue, a, b, 0, 256, 4 * items, 0, nullptr, nullptr));
    cl_buffer_region rest{256, 4 * items + 4};
    cl_mem part = made(clCreateSubBuffer, b, 0, CL_BUFFER_CREATE_TYPE_REGION, &rest);
    auto *mapped = static_cast<int *>(
        made(clEnqueueMapBuffer, queue, part, true, CL_MAP_READ, 0, rest.size, 0, nullptr, nullptr));
    expect(std::equal(squares.begin(), squares.end(), mapped) && mapped[items] == 7);
    ok(clEnqueueUnmapMemObject(queue, part, mapped, 0, nullptr, nullptr));
}

CASE(host_memory) {
    vector<int> own = numbers;
    cl_mem buffer = made(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 4 * items, own.data());
    plainKernels().launch("square", {items}, buffer);
    expect(contents<int>(buffer, items) == squares);
    ok(clReleaseMemObject(buffer));
}

CASE(shared_virtual_memory) {
    auto claimed = deviceInfo<cl_device_svm_capabilities>(CL_DEVICE_SVM_CAPABILITIES);
    expect(claimed & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER && claimed & CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
    auto *coarse = static_cast<int *>(clSVMAlloc(context, 0, 4 * items, 0));
    auto *fine = static_cast<int *>(clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, 4 * items, 0));
    std::copy(numbers.begin(), numbers.end(), fine);
    ok(clEnqueueSVMMemcpy(queue, true, coarse, fine, 4 * items, 0, nullptr, nullptr));
    plainKernels().launch("square", {items}, fine);
    plainKernels().launch("square", {items}, coarse);
    ok(clEnqueueSVMMap(queue, true, CL_MAP_READ | CL_MAP_WRITE, coarse, 4 * items, 0, nullptr, nullptr));
    expect(vector(fine, fine + items) == squares && vector(coarse, coarse + items) == squares);
    std::copy(numbers.begin(), numbers.end(), coarse);
    ok(clEnqueueSVMUnmap(queue, coarse, 0, nullptr, nullptr));
    plainKernels().launch("square", {items}, coarse);
    ok(clEnqueueSVMMemcpy(queue, true, fine, coarse, 4 * items, 0, nullptr, nullptr));
    expect(vector(fine, fine + items) == squares);
    clSVMFree(context, coarse);
    clSVMFree(context, fine);
}

CASE(events) {
    cl_mem buffer = bufferOf(numbers);
    const Program &program = plainKernels();
    cl_event gate = made(clCreateUserEvent, context);
    ok(clEnqueueBarrierWithWaitList(queue, 1, &gate, nullptr));
    cl_event done = program.launch("square", {items}, buffer);
    static std::atomic<bool> called;
    called = false;
    ok(clSetEventCallback(done, CL_COMPLETE, [](cl_event, cl_int, void *) { called = true; }, nullptr));
    ok(clFlush(queue));
    usleep(20'000);
    bool early = called;
    ok(clSetUserEventStatus(gate, CL_COMPLETE));
    expect(!early, "the kernel did not wait for its event");
    ok(clWaitForEvents(1, &done));
    while (!called) usleep(100);

    auto times = table<cl_ulong>(4, [&](int i) {
        cl_ulong time;
        ok(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_QUEUED + i, sizeof time, &time, nullptr));
        return time;
    });
    expect(std::is_sorted(times.begin(), times.end()) && times[2] < times[3] && times[2] - times[0] >= 20'000'000);
    expect(contents<int>(buffer, items) == squares);
}

CASE(printf) {
    Program program(R"(
        kernel void greet(int x) {
            if (get_global_id(0) == 1) printf("%s %d %.2f %v2d\n", "hello", x, 1.5f, (int2)(3, 4));
        })");
    FILE *captured = std::tmpfile();
    int original = dup(STDOUT_FILENO);
    dup2(fileno(captured), STDOUT_FILENO);
    program.launch("greet", {4}, -5);
    clFinish(queue);
    std::fflush(stdout);
    dup2(original, STDOUT_FILENO);
    char line[80] = "";
    pread(fileno(captured), line, sizeof line - 1, 0);
    expect(line == string("hello -5 1.50 3,4\n"), line);
}

CASE(subgroups) {
    cl_mem buffer = bufferOf(numbers);
    plainKernels().launch("sums", {items}, buffer);
    expect(contents<int>(buffer, items) == vector<int>(items));
}

CASE(pipes) {
    cl_mem pipe = made(clCreatePipe, context, 0, sizeof(int), items, nullptr), out = bufferOf(numbers);
    plainKernels().launch("send", {items}, pipe);
    plainKernels().launch("receive", {items}, pipe, out);
    expect(contents<int>(out, items) == squares);
}

CASE(enqueue_from_a_kernel) {
    cl_queue_properties onDevice[] = {
        CL_QUEUE_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT,
        0};
    cl_command_queue inner = made(clCreateCommandQueueWithProperties, context, device, onDevice);
    Program program(R"(
        kernel void parent(global int *p, int n) {
            enqueue_kernel(get_default_queue(), CLK_ENQUEUE_FLAGS_WAIT_KERNEL, ndrange_1D(n),
                           ^{ p[get_global_id(0)] *= p[get_global_id(0)]; });
        })");
    cl_mem buffer = bufferOf(numbers);
    program.launch("parent", {1}, buffer, int(items));
    expect(contents<int>(buffer, items) == squares);
    ok(clReleaseCommandQueue(inner));
}
