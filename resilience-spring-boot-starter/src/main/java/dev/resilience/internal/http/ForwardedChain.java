package dev.resilience.internal.http;

import java.util.Iterator;
import java.util.NoSuchElementException;

/**
 * The addresses in {@code X-Forwarded-For} or RFC 7239's {@code Forwarded}, from right to left. Proxies append to what
 * the client wrote, so nothing that the client wrote, such as an unclosed quote, can change how their part is read.
 */
final class ForwardedChain implements Iterator<String> {
    private static final String FOR = "for=";

    private final String header;
    private int end;

    ForwardedChain(String header) {
        this.header = header;
        end = header.length();
    }

    @Override
    public boolean hasNext() {
        return end > 0;
    }

    /** Returns the next entry's address. It can be any text. */
    @Override
    public String next() {
        if (!hasNext()) {
            throw new NoSuchElementException();
        }
        int comma = lastSeparator(header, ',', end);
        String entry = header.substring(comma + 1, end).strip();
        end = comma;
        return addressIn(entry);
    }

    private static String addressIn(String entry) {
        for (int end = entry.length(); end > 0; ) {
            int semicolon = lastSeparator(entry, ';', end);
            String pair = entry.substring(semicolon + 1, end).strip();
            if (pair.regionMatches(true, 0, FOR, 0, FOR.length())) {
                return pair.substring(FOR.length()).replace("\"", "");
            }
            end = semicolon;
        }
        return entry;
    }

    /** The index of the last separator before {@code end} that is outside quotes, or -1. */
    private static int lastSeparator(String text, char separator, int end) {
        boolean quoted = false;
        for (int i = end - 1; i >= 0; i--) {
            char each = text.charAt(i);
            if (each == separator && !quoted) {
                return i;
            }
            // Inside quotes, a quote after a backslash is text. The one that opens them follows an equals sign.
            if (each == '"' && !(quoted && i > 0 && text.charAt(i - 1) == '\\')) {
                quoted = !quoted;
            }
        }
        return -1;
    }
}
