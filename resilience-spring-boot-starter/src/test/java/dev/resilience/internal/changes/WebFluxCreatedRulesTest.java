package dev.resilience.internal.changes;

import org.springframework.boot.WebApplicationType;

class WebFluxCreatedRulesTest extends CreatedRulesContract {
    @Override
    WebApplicationType stack() {
        return WebApplicationType.REACTIVE;
    }
}
