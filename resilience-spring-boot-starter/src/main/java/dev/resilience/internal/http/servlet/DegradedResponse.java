package dev.resilience.internal.http.servlet;

import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;
import org.springframework.http.HttpHeaders;

/**
 * Adds the header that lists degraded features before the body begins, and keeps a controller from making such a reply
 * cacheable.
 */
final class DegradedResponse extends HttpServletResponseWrapper {

    private final ServletRequestView request;

    DegradedResponse(HttpServletResponse response, ServletRequestView request) {
        super(response);
        this.request = request;
    }

    void mark() {
        if (!request.degraded().isEmpty()) {
            request.describeDegraded(super::setHeader);
        }
    }

    private boolean allows(String header) {
        return request.degraded().isEmpty() || !HttpHeaders.CACHE_CONTROL.equalsIgnoreCase(header);
    }

    @Override
    public void setHeader(String name, String value) {
        if (allows(name)) {
            super.setHeader(name, value);
        }
    }

    @Override
    public void addHeader(String name, String value) {
        if (allows(name)) {
            super.addHeader(name, value);
        }
    }

    @Override
    public ServletOutputStream getOutputStream() throws IOException {
        mark();
        request.beginReply();
        return super.getOutputStream();
    }

    @Override
    public PrintWriter getWriter() throws IOException {
        mark();
        request.beginReply();
        return super.getWriter();
    }

    @Override
    public void flushBuffer() throws IOException {
        mark();
        request.beginReply();
        super.flushBuffer();
    }
}
