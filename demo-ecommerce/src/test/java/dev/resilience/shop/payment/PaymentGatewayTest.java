package dev.resilience.shop.payment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.test.web.client.match.MockRestRequestMatchers.requestTo;
import static org.springframework.test.web.client.response.MockRestResponseCreators.withRawStatus;

import dev.resilience.shop.orders.OrderStatus;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.test.web.client.MockRestServiceServer;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestClientException;

class PaymentGatewayTest {
    @ParameterizedTest
    @CsvSource({
        "400, REJECTED",
        "401, REJECTED",
        "404, REJECTED",
        "409, REJECTED",
        "422, REJECTED",
        "408, POSTPONED",
        "429, POSTPONED",
        "202, UNKNOWN",
        "303, UNKNOWN",
        "502, UNKNOWN"
    })
    void aReplyThatNeitherApprovesNorDeclinesIsAFailure(int status, ChargeOutcome outcome) {
        RestClient.Builder client = RestClient.builder();
        MockRestServiceServer.bindTo(client)
                .build()
                .expect(requestTo("/charges"))
                .andRespond(withRawStatus(status));
        var gateway = new PaymentGateway(client.build());

        assertThatThrownBy(() -> gateway.charge(new Payment(1, "key", 1200, OrderStatus.PENDING)))
                .isInstanceOfSatisfying(
                        RestClientException.class,
                        failure -> assertThat(ChargeOutcome.of(failure)).isEqualTo(outcome))
                .hasMessageContaining("" + status);
    }
}
