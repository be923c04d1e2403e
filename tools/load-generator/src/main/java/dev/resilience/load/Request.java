package dev.resilience.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;

/** One HTTP/1.1 request. Each header is a whole line, such as {@code Accept: text/plain}. */
public final class Request {
    private final byte[] bytes;

    public Request(String method, String path, String body, String... headers) {
        StringBuilder text = new StringBuilder(line(method + " " + path + " HTTP/1.1") + "Host: localhost\r\n");
        for (String header : headers) {
            text.append(line(header));
        }
        if (!method.equals("GET")) {
            text.append(line("Content-Length: " + body.getBytes(UTF_8).length));
        }
        bytes = text.append("\r\n").append(body).toString().getBytes(UTF_8);
    }

    private Request(String text) {
        bytes = text.getBytes(UTF_8);
    }

    public static Request get(String path, String... headers) {
        return new Request("GET", path, "", headers);
    }

    Request with(String header) {
        String text = new String(bytes, UTF_8);
        int secondLine = text.indexOf('\n') + 1;
        return new Request(text.substring(0, secondLine) + line(header) + text.substring(secondLine));
    }

    private static String line(String text) {
        if (text.contains("\r") || text.contains("\n")) {
            throw new IllegalArgumentException("A path or header must not hold a line break");
        }
        return text + "\r\n";
    }

    ByteBuffer bytes() {
        return ByteBuffer.wrap(bytes);
    }
}
