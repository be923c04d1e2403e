package dev.resilience.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** A TCP relay between two loopback ports, which drops a connection in place of passing on a chosen packet. */
public final class FaultyRelay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
    private final Set<Socket> open = ConcurrentHashMap.newKeySet();
    private volatile Predicate<String> dropsRequest = packet -> false;
    private volatile Predicate<String> dropsReply = packet -> false;

    public FaultyRelay(int serverPort) throws IOException {
        start(() -> {
            while (!listener.isClosed()) {
                accept(serverPort);
            }
        });
    }

    public int port() {
        return listener.getLocalPort();
    }

    public void dropRequests(Predicate<String> which) {
        dropsRequest = which;
    }

    public void dropReplies(Predicate<String> which) {
        dropsReply = which;
    }

    /** The server acts on the request, and the client never learns it. */
    public void dropNextReplyWith(String text) {
        AtomicBoolean dropped = new AtomicBoolean();
        dropReplies(packet -> packet.contains(text) && dropped.compareAndSet(false, true));
    }

    private void accept(int serverPort) {
        Socket client = null;
        try {
            client = listener.accept();
            Socket from = client;
            Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort);
            start(() -> pass(from, server, () -> dropsRequest));
            start(() -> pass(server, from, () -> dropsReply));
        } catch (IOException closedOrServerDown) {
            end(client);
        }
    }

    private void pass(Socket from, Socket to, Supplier<Predicate<String>> drops) {
        open.add(from);
        byte[] packet = new byte[16_384];
        try {
            to.setTcpNoDelay(true);
            int length = from.getInputStream().read(packet);
            while (length > 0 && !drops.get().test(new String(packet, 0, length, ISO_8859_1))) {
                to.getOutputStream().write(packet, 0, length);
                length = from.getInputStream().read(packet);
            }
        } catch (IOException otherSideEnded) {
            // Both sockets are closed below.
        } finally {
            end(from);
            end(to);
        }
    }

    private void end(Socket socket) {
        try (socket) {
            if (socket != null) {
                open.remove(socket);
            }
        } catch (IOException alreadyBroken) {
            // It is closed either way.
        }
    }

    private static void start(Runnable task) {
        Thread thread = new Thread(task, "relay");
        thread.setDaemon(true);
        thread.start();
    }

    @Override
    public void close() throws IOException {
        listener.close();
        open.forEach(this::end);
    }
}
