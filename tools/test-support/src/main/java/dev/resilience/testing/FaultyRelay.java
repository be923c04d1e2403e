package dev.resilience.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** A TCP relay between two loopback ports. It can drop a connection at a chosen packet, or swallow all bytes. */
public final class FaultyRelay implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket(0, 128, InetAddress.getLoopbackAddress());
    private final Set<Socket> open = ConcurrentHashMap.newKeySet();
    private final Set<Socket> lostBytes = ConcurrentHashMap.newKeySet();
    private final AtomicInteger accepted = new AtomicInteger();
    private volatile boolean swallowing;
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

    /** How many connections have been made to it. */
    public int accepted() {
        return accepted.get();
    }

    /** From now on no byte passes in either direction, and no connection is closed. New ones are silent too. */
    public void swallow() {
        swallowing = true;
    }

    /** Passes bytes again, and closes the connections that have lost some. */
    public synchronized void resume() {
        swallowing = false;
        lostBytes.forEach(this::end);
        lostBytes.clear();
    }

    private synchronized boolean swallows(Socket socket) {
        if (swallowing) {
            lostBytes.add(socket);
        }
        return swallowing;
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
            accepted.incrementAndGet();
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
                if (!swallows(to)) {
                    to.getOutputStream().write(packet, 0, length);
                }
                length = from.getInputStream().read(packet);
            }
        } catch (IOException otherSideEnded) {
            // Both sockets are closed below.
        } finally {
            end(from);
            if (!swallows(to)) {
                end(to);
            }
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
        resume();
        open.forEach(this::end);
    }
}
