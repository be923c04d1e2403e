package dev.resilience.shop;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class FlashSaleTest extends RunningShop {
    private Visitor.Reply start(String json) {
        return new Visitor(port).postWithBasic("operator:operator", "/actuator/flashsale", json);
    }

    @Test
    void aSaleNeedsALengthOfUpToAMinute() {
        for (String json : new String[] {"{}", "{\"seconds\":0}", "{\"seconds\":61}", "{\"seconds\":\"long\"}"}) {
            Visitor.Reply reply = start(json);
            assertThat(reply.status()).isEqualTo(400);
            assertThat(reply.text("error")).contains("from 1 to 60");
        }
    }
}
