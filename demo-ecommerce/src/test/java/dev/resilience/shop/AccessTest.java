package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class AccessTest extends RunningShop {
    @Test
    void productsAreOpenToAllButCartsAndOrdersNeedALogin() {
        var guest = new Visitor(port);

        assertThat(guest.get("/api/products").json()).hasSize(12);
        assertThat(guest.get("/api/recommendations").json().path("products")).isNotEmpty();
        assertThat(guest.logIn("shopper1", "wrong").status()).isEqualTo(401);
        assertThat(guest.get("/api/cart").status()).isEqualTo(401);
        assertThat(guest.get("/api/orders").status()).isEqualTo(401);
        assertThat(guest.post("/api/products/1/comments", "{\"text\":\"Hello\"}")
                        .status())
                .isEqualTo(401);
    }

    @Test
    void aShoppersWriteNeedsTheCsrfToken() {
        assertThat(newShopper()
                        .send("POST", "/api/orders", "", "Accept", "application/json")
                        .status())
                .isEqualTo(403);
    }

    @Test
    void aRequestMeantForAnotherShopperDoesNothing() {
        Visitor browser = newShopper();
        String before = browser.get("/api/session").text("shopper");
        String now = newName();
        browser.logIn(now, "demo");
        browser.get("/api/session");

        for (String shown : List.of(before, "")) {
            for (String call : List.of("PUT /api/cart/5", "GET /api/orders", "POST /api/logout")) {
                Visitor.Reply reply = browser.send(
                        call.split(" ", 2)[0],
                        call.split(" ", 2)[1],
                        "{\"quantity\":1}",
                        "Content-Type",
                        "application/json",
                        "X-XSRF-TOKEN",
                        browser.csrfToken(),
                        "X-Shopper",
                        shown);
                assertThat(reply.status()).as(call).isEqualTo(409);
                assertThat(reply.text("code")).isEqualTo("other-shopper");
            }
        }
        assertThat(browser.send("GET", "/api/session", "", "X-Shopper", before).text("shopper"))
                .isEqualTo(now);
        assertThat(browser.send("GET", "/api/cart", "", "X-Shopper", now).text("totalCents"))
                .isEqualTo("0");
        assertThat(new Visitor(port)
                        .send("GET", "/api/products", "", "X-Shopper", now)
                        .status())
                .isEqualTo(409);
        assertThat(new Visitor(port)
                        .send("GET", "/api/products", "", "X-Shopper", "")
                        .status())
                .isEqualTo(200);
    }

    @Test
    void onlyTheOperatorReadsMoreOfTheActuatorThanItsStatus() {
        Visitor shopper = newShopper();
        for (String path : List.of(
                "/actuator/resiliencecallers",
                "/actuator/resilienceconsole",
                "/actuator/metrics",
                "/actuator/books",
                "/operator/index.html")) {
            assertThat(shopper.get(path).status()).as(path).isEqualTo(401);
            assertThat(shopper.getAsOperator(path).status()).as(path).isEqualTo(200);
        }
        assertThat(shopper.get("/actuator/health").body()).contains("UP").doesNotContain("circuitBreakers");
    }

    @Test
    void onlyTheOperatorMovesASwitch() {
        for (String path : List.of("/actuator/degradation", "/actuator/partners/gateway")) {
            assertThat(newShopper().post(path, "{}").status()).isEqualTo(401);
            assertThat(new Visitor(port)
                            .postWithBasic("shopper1:demo", path, "{}")
                            .status())
                    .isEqualTo(401);
            assertThat(new Visitor(port)
                            .postWithBasic("operator:wrong", path, "{}")
                            .status())
                    .isEqualTo(401);
        }
    }

    @Test
    void aDelayWithoutAUnitIsRefused() {
        Visitor.Reply reply =
                new Visitor(port).postWithBasic("operator:operator", "/actuator/partners/gateway", "{\"delay\":\"3\"}");

        assertThat(reply.status()).isEqualTo(400);
        assertThat(reply.text("error")).contains("unit");
    }
}
