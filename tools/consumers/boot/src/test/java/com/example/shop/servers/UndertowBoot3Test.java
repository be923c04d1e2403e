package com.example.shop.servers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UndertowBoot3Test {
    private static final String STRATEGY = "server.forward-headers-strategy";
    private static final String DENY = "resilience.http.deny=ip:203.0.113.9";

    @ParameterizedTest
    @CsvSource({
        "UndertowServlet, spring.main.cloud-platform=kubernetes, framework",
        "UndertowReactive, server.forward-headers-strategy=framework, none"
    })
    void startUpStopsWhereTheClientCouldChooseItsAddressAndItsAdviceWorks(String server, String unsafe, String advice) {
        assertThatThrownBy(() -> new App(server, unsafe, DENY).close())
                .hasStackTraceContaining("Set " + STRATEGY + " to " + advice);

        try (App app = new App(server, unsafe, DENY, STRATEGY + "=" + advice, "resilience.http.trusted-proxies=127.0.0.1")) {
            assertThat(app.get("/open", "X-Forwarded-For", "192.0.2.1, 203.0.113.9").statusCode()).isEqualTo(403);
            assertThat(app.get("/open", "X-Forwarded-For", "203.0.113.9, 192.0.2.1").statusCode()).isEqualTo(200);
        }
    }
}
