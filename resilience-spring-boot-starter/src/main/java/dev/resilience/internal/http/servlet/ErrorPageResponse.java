package dev.resilience.internal.http.servlet;

import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;

/** The response of a refusal's error page. It keeps the refusal's status, and cannot be redirected. */
final class ErrorPageResponse extends HttpServletResponseWrapper {
    private final int status;

    ErrorPageResponse(HttpServletResponse response, int status) {
        super(response);
        this.status = status;
    }

    @Override
    public void setStatus(int other) {
        super.setStatus(status);
    }

    @Override
    public void sendError(int other) {}

    @Override
    public void sendError(int other, String message) {}

    @Override
    public void sendRedirect(String location) {}
}
