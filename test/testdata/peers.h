// Starts other processes of the same program, each of which runs one of its cases.
#pragma once

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

// A Link carries values and descriptors between two processes.
struct Link {
    int socket;

    template <class T> void send(const T &value, int descriptor = -1) const {
        Message m(const_cast<T *>(&value), sizeof value);
        if (descriptor < 0) m.header.msg_controllen = 0;
        m.control = {{CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS}, descriptor};
        if (sendmsg(socket, &m.header, MSG_NOSIGNAL) != sizeof value) throw std::runtime_error("the peer is gone");
    }

    template <class T> T receive(int *descriptor = nullptr) const {
        T value;
        Message m(&value, sizeof value);
        if (recvmsg(socket, &m.header, MSG_WAITALL) != sizeof value) throw std::runtime_error("the peer is gone");
        if (descriptor) *descriptor = m.control.descriptor;
        return value;
    }

    // meet returns once both processes have called it.
    void meet() const {
        send('m');
        receive<char>();
    }

private:
    struct Message {
        iovec data;
        struct {
            struct {
                size_t length;
                int level, type;
            } header;
            int descriptor;
        } control;
        msghdr header{nullptr, 0, &data, 1, &control, sizeof control};
        Message(void *value, size_t size) : data{value, size} {}
    };
};

// In a peer, this leads to the process that started it.
constexpr Link parent{100};

class Peer : public Link {
public:
    explicit Peer(std::string name) {
        int ends[2];
        EXPECT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, ends[1], parent.socket);
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
        char self[] = "/proc/self/exe", *arguments[] = {self, name.data(), nullptr};
        EXPECT(posix_spawn(&pid, self, &actions, nullptr, arguments, environ) == 0);
        close(ends[1]);
        socket = ends[0];
    }
    Peer(const Peer &) = delete;
    ~Peer() {
        close(socket);
        if (pid) EXPECT(wait() == 0);
    }

    int wait() {
        int status;
        waitpid(pid, &status, 0);
        pid = 0;
        return status;
    }

    void kill() {
        ::kill(pid, SIGKILL);
        wait();
    }

private:
    pid_t pid;
};
