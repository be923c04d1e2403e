package dev.resilience.load;

import java.net.ProtocolException;
import java.nio.ByteBuffer;

/** Reads one HTTP/1.1 reply, in whatever pieces it comes. A body needs a length or chunks. */
final class Reply {
    private static final int MAX_LINE_LENGTH = 16_384;
    private static final int MAX_BODY_LENGTH = 1024;

    private enum Part {
        STATUS,
        HEADERS,
        CHUNK_SIZE,
        CHUNK_END,
        TRAILERS,
        END
    }

    int status;
    boolean closes;
    String degraded = "";

    private final StringBuilder line = new StringBuilder(64);
    private final StringBuilder body = new StringBuilder();
    private Part next = Part.STATUS;
    private boolean chunked;
    private long length;
    /** The bytes of body that come before the next part. */
    private long remaining;

    /** Reads more bytes, and returns whether the reply is complete. */
    boolean read(ByteBuffer bytes) throws ProtocolException {
        while (bytes.hasRemaining() && (remaining > 0 || next != Part.END)) {
            char c = (char) (bytes.get() & 0xff);
            if (remaining > 0) {
                remaining--;
                if (body.length() < MAX_BODY_LENGTH) {
                    body.append(c);
                }
            } else if (c == '\n') {
                try {
                    parseLine(line.toString());
                } catch (NumberFormatException | IndexOutOfBoundsException e) {
                    throw new ProtocolException("Not HTTP: " + line);
                }
                line.setLength(0);
            } else if (c != '\r' && line.length() < MAX_LINE_LENGTH) {
                line.append(c);
            }
        }
        return remaining <= 0 && next == Part.END;
    }

    private void parseLine(String text) {
        switch (next) {
            case STATUS -> {
                status = Integer.parseInt(text, 9, 12, 10);
                next = Part.HEADERS;
            }
            case HEADERS -> header(text);
            case CHUNK_SIZE -> {
                remaining = Long.parseLong(text, 16);
                next = remaining == 0 ? Part.TRAILERS : Part.CHUNK_END;
            }
            case CHUNK_END -> next = Part.CHUNK_SIZE;
            case TRAILERS, END -> next = text.isEmpty() ? Part.END : Part.TRAILERS;
        }
    }

    private void header(String text) {
        if (text.isEmpty()) {
            remaining = chunked ? 0 : length;
            next = chunked ? Part.CHUNK_SIZE : Part.END;
        } else if (named(text, "content-length:")) {
            length = Long.parseLong(value(text));
        } else if (named(text, "transfer-encoding:")) {
            chunked = true;
        } else if (named(text, "connection:")) {
            closes = value(text).equalsIgnoreCase("close");
        } else if (named(text, "degraded:")) {
            degraded = value(text).intern();
        }
    }

    private static boolean named(String header, String name) {
        return header.regionMatches(true, 0, name, 0, name.length());
    }

    private static String value(String header) {
        return header.substring(header.indexOf(':') + 1).strip();
    }

    /** The start of the body. */
    String body() {
        return body.toString();
    }

    Outcome outcome() {
        if (status / 100 == 2) {
            return degraded.isEmpty() ? Outcome.SERVED : Outcome.DEGRADED;
        }
        return status == 429 || status == 503 ? Outcome.REFUSED : Outcome.FAILED;
    }
}
