// java -cp /usr/share/java/jeromq.jar Client.java tcp://127.0.0.1:5555
// JeroMQ cannot use socket files, so start pkseedd with --listen tcp://127.0.0.1:5555.
import org.zeromq.ZContext;
import org.zeromq.ZMQ;

/** Takes a value of each kind over ZeroMQ. */
public class Client {
    // Returns the reply's JSON, for your JSON library to read "ids" from.
    static String ask(ZMQ.Socket socket, String request) {
        socket.send(request.getBytes(ZMQ.CHARSET), 0);
        byte[] reply = socket.recv(0);
        if (reply == null) {
            throw new IllegalStateException("no reply: close this socket and open another");
        }
        return new String(reply, ZMQ.CHARSET);
    }

    public static void main(String[] arguments) {
        ZContext context = new ZContext();
        try {
            ZMQ.Socket socket = context.createSocket(ZMQ.REQ);
            socket.setReceiveTimeOut(5000);
            socket.connect(arguments[0]);
            System.out.println(ask(socket, "{\"op\":\"id\"}"));
            System.out.println(ask(socket, "{\"op\":\"serial\",\"type\":\"user\"}"));
            System.out.println(ask(socket, "{\"op\":\"code\",\"type\":\"dept\",\"rule\":\"2|2|2\"}"));
        } finally {
            context.destroy();
        }
    }
}
