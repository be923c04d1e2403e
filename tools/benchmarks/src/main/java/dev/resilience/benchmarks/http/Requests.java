package dev.resilience.benchmarks.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Requests on one connection to a loopback port. A reply that has not taken its path ends the run.
 *
 * @param header the start of a header that each reply must have, or an empty text
 * @param callers how many callers take turns at random, each with its own tenant and key, and address if there are several
 */
record Requests(int port, String path, int status, String header, int callers) implements Rounds.Load {
    private static final String LENGTH = "Content-Length: ";

    /** Each sender keeps one connection to each port, until the server closes it as it stops. */
    private static final ThreadLocal<Map<Integer, Connection>> OPEN = ThreadLocal.withInitial(HashMap::new);

    private record Connection(OutputStream out, BufferedReader in) {}

    private Connection connection() throws IOException {
        Connection open = OPEN.get().get(port);
        if (open == null) {
            Socket socket = connect();
            open = new Connection(
                    socket.getOutputStream(),
                    new BufferedReader(new InputStreamReader(socket.getInputStream(), ISO_8859_1)));
            OPEN.get().put(port, open);
        }
        return open;
    }

    static Requests served(int port, String header, int callers) {
        return new Requests(port, Servers.SERVED, 200, header, callers);
    }

    static Requests refused(int port, String path, String header) {
        return new Requests(port, path, 429, header, 1);
    }

    Socket connect() throws IOException {
        Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
        socket.setSoTimeout(30_000);
        return socket;
    }

    byte[] next() {
        int caller = ThreadLocalRandom.current().nextInt(callers);
        String address = callers == 1
                ? ""
                : "X-Forwarded-For: 10." + (caller >> 16) + "." + (caller >> 8 & 255) + "." + (caller & 255) + "\r\n";
        return ("GET " + path + " HTTP/1.1\r\nHost: localhost\r\nX-Tenant: t" + caller + "\r\nX-Key: k" + caller
                        + "\r\n" + address + "\r\n")
                .getBytes(ISO_8859_1);
    }

    @Override
    public int send(long endNanos) throws IOException {
        String statusLine = "HTTP/1.1 " + status;
        byte[] request = next();
        int sent = 0;
        Connection connection = connection();
        BufferedReader reply = connection.in;
        do {
            connection.out.write(callers == 1 ? request : next());
            String first = reply.readLine();
            int length = 0;
            boolean hasHeader = header.isEmpty();
            for (String line = reply.readLine(); !line.isEmpty(); line = reply.readLine()) {
                if (line.regionMatches(true, 0, LENGTH, 0, LENGTH.length())) {
                    length = Integer.parseInt(line.substring(LENGTH.length()));
                }
                hasHeader = hasHeader || line.startsWith(header);
            }
            if (!first.startsWith(statusLine) || !hasHeader || reply.skip(length) != length) {
                throw new IOException("Unexpected reply to " + this + ": " + first);
            }
            sent++;
        } while (System.nanoTime() < endNanos);
        return sent;
    }
}
