package dev.resilience.load;

import java.io.EOFException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;

/** A bounded pool of keep-alive connections, each with at most one visit. It also keeps the run's clock. */
final class Connections implements AutoCloseable {
    private final InetSocketAddress target;
    private final Selector selector;
    private final int max;
    private final ArrayDeque<SelectionKey> idle = new ArrayDeque<>();
    /** Visits that are between two requests. They hold no connection. */
    private final PriorityQueue<Visit> paused = new PriorityQueue<>(Comparator.comparingDouble(Visit::due));

    private final ByteBuffer buffer = ByteBuffer.allocate(16_384);
    private final long start = System.nanoTime();
    private int open;

    Connections(InetSocketAddress target, Selector selector, int max) {
        this.target = target;
        this.selector = selector;
        this.max = max;
    }

    /** Seconds since the start. */
    double now() {
        return (System.nanoTime() - start) / 1e9;
    }

    /** Handles what the sockets are ready for and resumes paused visits, waiting no longer than until the given time. */
    void await(double until) throws IOException {
        double wake =
                paused.isEmpty() ? until : Math.min(until, paused.element().due());
        long millis = (long) Math.ceil((wake - now()) * 1000);
        if (millis > 0) {
            selector.select(this::ready, millis);
        } else {
            selector.selectNow(this::ready);
        }
        for (double now = now(); !paused.isEmpty() && paused.element().due() <= now; ) {
            Visit visit = paused.remove();
            if (!visit.ended()) {
                send(visit);
            }
        }
    }

    void send(Visit visit) {
        SelectionKey key = idle.pollFirst();
        try {
            if (key == null && open >= max) {
                visit.end(Outcome.UNSENT, now());
                return;
            }
            key = key == null ? create() : key;
        } catch (IOException outOfFiles) {
            visit.end(Outcome.UNSENT, now());
            return;
        }
        key.attach(visit);
        visit.connection = key;
        try {
            if (channel(key).isConnected()
                    || channel(key).connect(target)
                    || channel(key).finishConnect()) {
                write(key, visit);
            }
        } catch (IOException e) {
            broken(key);
        }
    }

    /** Ends a visit as late, unless it has ended already. */
    void timeOut(Visit visit) {
        if (!visit.ended()) {
            visit.end(Outcome.LATE, now());
            if (visit.connection != null) {
                drop(visit.connection);
            }
        }
    }

    private SelectionKey create() throws IOException {
        SocketChannel channel = SocketChannel.open();
        channel.configureBlocking(false);
        channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
        // Close with a reset. Thousands of orderly closes a second would use up the machine's ports.
        channel.setOption(StandardSocketOptions.SO_LINGER, 0);
        open++;
        return channel.register(selector, SelectionKey.OP_CONNECT);
    }

    private void ready(SelectionKey key) {
        try {
            if (!key.isValid()) {
                return;
            }
            if (!(key.attachment() instanceof Visit visit)) {
                broken(key); // The server has closed an idle connection.
            } else if (key.isReadable()) {
                read(key, visit);
            } else if (channel(key).finishConnect()) {
                write(key, visit);
            }
        } catch (IOException e) {
            broken(key);
        }
    }

    private static void write(SelectionKey key, Visit visit) throws IOException {
        channel(key).write(visit.request);
        key.interestOps(visit.request.hasRemaining() ? SelectionKey.OP_WRITE : SelectionKey.OP_READ);
    }

    private void read(SelectionKey key, Visit visit) throws IOException {
        if (channel(key).read(buffer.clear()) < 0) {
            throw new EOFException();
        }
        if (visit.reply.read(buffer.flip())) {
            key.attach(null);
            visit.connection = null;
            if (visit.reply.closes) {
                drop(key);
            } else {
                idle.addLast(key);
            }
            if (visit.proceed(now())) {
                paused.add(visit);
            }
        }
    }

    private void broken(SelectionKey key) {
        if (key.attachment() instanceof Visit visit) {
            visit.end(Outcome.FAILED, now());
        } else {
            idle.remove(key);
        }
        drop(key);
    }

    private void drop(SelectionKey key) {
        open--;
        try {
            key.channel().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static SocketChannel channel(SelectionKey key) {
        return (SocketChannel) key.channel();
    }

    @Override
    public void close() {
        List.copyOf(selector.keys()).forEach(this::drop);
    }
}
