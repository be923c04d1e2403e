package dev.resilience.internal.changes;

import org.springframework.boot.WebApplicationType;

class ServletCreatedRulesTest extends CreatedRulesContract {
    @Override
    WebApplicationType stack() {
        return WebApplicationType.SERVLET;
    }
}
