/* echo ENDPOINT REPLY: a bare REP server, and so the most that the transport allows. */
#include <string.h>
#include <zmq.h>

int main(int argc, char **argv) {
    void *socket = zmq_socket(zmq_ctx_new(), ZMQ_REP);
    char request[256];
    if (argc != 3 || zmq_bind(socket, argv[1]) != 0)
        return 1;
    for (size_t size = strlen(argv[2]); zmq_recv(socket, request, sizeof request, 0) >= 0;)
        zmq_send(socket, argv[2], size, 0);
    return 1;
}
