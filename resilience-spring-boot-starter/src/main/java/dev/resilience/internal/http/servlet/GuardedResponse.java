package dev.resilience.internal.http.servlet;

import dev.resilience.core.spi.DeadlineScope;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;

/**
 * Adds the starter's headers before the reply begins, and keeps a controller from making a degraded reply cacheable.
 * Under a deadline, the body is written through a {@link TimedReply}.
 */
final class GuardedResponse extends HttpServletResponseWrapper {

    private final ServletRequestView request;
    private @Nullable TimedReply timed;

    GuardedResponse(HttpServletResponse response, ServletRequestView request) {
        super(response);
        this.request = request;
    }

    void writeHeaders() {
        if (!isCommitted()) {
            request.writeReplyHeaders(super::getHeader, super::setHeader);
        }
    }

    @Override
    public void sendError(int status) throws IOException {
        writeHeaders();
        super.sendError(status);
    }

    @Override
    public void sendError(int status, String message) throws IOException {
        writeHeaders();
        super.sendError(status, message);
    }

    @Override
    public void sendRedirect(String location) throws IOException {
        setStatus(SC_FOUND);
        writeHeaders();
        super.sendRedirect(location);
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

    /** Null unless the request has a deadline that is still active. */
    private @Nullable TimedReply timed() {
        DeadlineScope deadline = request.deadline();
        if (timed == null && deadline != null && deadline.inForce() != null) {
            timed = new TimedReply(request, deadline, getResponse());
        }
        return timed;
    }

    @Override
    public ServletOutputStream getOutputStream() throws IOException {
        request.bodyOpened = true;
        writeHeaders();
        TimedReply reply = timed();
        return reply == null ? super.getOutputStream() : reply.around(super.getOutputStream());
    }

    @Override
    public PrintWriter getWriter() throws IOException {
        request.bodyOpened = true;
        writeHeaders();
        TimedReply reply = timed();
        return reply == null ? super.getWriter() : reply.around(super.getWriter());
    }

    @Override
    public void flushBuffer() throws IOException {
        writeHeaders();
        TimedReply reply = timed();
        if (reply == null) {
            super.flushBuffer();
        } else {
            reply.flush(super::flushBuffer);
        }
    }
}
