package com.example.shop.bare;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.example.shop.AppContract;
import com.example.shop.Shop;
import dev.resilience.annotation.Degradable;
import dev.resilience.core.Guard;
import dev.resilience.core.Resilience;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Map;
import java.util.jar.JarFile;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.actuate.endpoint.EndpointId;
import org.springframework.boot.actuate.endpoint.InvocationContext;
import org.springframework.boot.actuate.endpoint.SecurityContext;
import org.springframework.boot.actuate.endpoint.jmx.JmxEndpointsSupplier;

class AppTest extends AppContract {
    @Test
    void theStarterHasAModuleNameAndItsSources() throws Exception {
        String path = Degradable.class.getProtectionDomain().getCodeSource().getLocation().toURI().getPath();
        try (JarFile jar = new JarFile(path);
                JarFile sources = new JarFile(path.replaceFirst("\\.jar$", "-sources.jar"))) {
            assertThat(jar.getManifest().getMainAttributes().getValue("Automatic-Module-Name"))
                    .isEqualTo("dev.resilience.spring.boot");
            assertThat(sources.getEntry("dev/resilience/annotation/Degradable.java")).isNotNull();
        }
    }

    @Test
    void aGuardKindOfItsOwnIsAppliedByPointcutChangedAndCounted() {
        TextMessages messages = app.getBean(TextMessages.class);
        Resilience resilience = app.getBean(Resilience.class);
        assertThat(messages.send()).isEqualTo("sent");
        assertThatThrownBy(messages::send).isInstanceOf(CallBudget.Spent.class);

        resilience.change("budgets.sms.calls", 2);
        assertThat(messages.send()).isEqualTo("sent");
        assertThatThrownBy(messages::send).isInstanceOf(CallBudget.Spent.class);

        resilience.change("budgets.sms.mode", "shadow");
        assertThat(messages.send()).isEqualTo("sent");
        assertThat(smsCalls("refused")).isEqualTo(2);
        assertThat(smsCalls("shadowed")).isEqualTo(1);
    }

    private double smsCalls(String outcome) {
        return app.getBean(MeterRegistry.class)
                .get("resilience.calls")
                .tags("kind", "budgets", "name", "sms", "outcome", outcome)
                .functionCounter()
                .count();
    }

    @Test
    void aGuardKindOfItsOwnGuardsALambdaAndShowsInTheActuator() {
        Guard mail = app.getBean(Resilience.class).guard("mail");
        assertThat(mail.call(() -> "sent", refusal -> "later")).isEqualTo("sent");
        assertThat(mail.call(() -> "sent", refusal -> "later")).isEqualTo("later");

        // With no web server and no JSON library, Boot finds the endpoints but publishes none.
        Object all = app.getBean(JmxEndpointsSupplier.class).getEndpoints().stream()
                .filter(endpoint -> endpoint.getEndpointId().equals(EndpointId.of("resilience")))
                .flatMap(endpoint -> endpoint.getOperations().stream())
                .filter(operation -> operation.getParameters().isEmpty())
                .findFirst()
                .orElseThrow()
                .invoke(new InvocationContext(SecurityContext.NONE, Map.of()));
        Object described = ((Map<?, ?>) all).get("budgets");
        assertThat(((Map<?, ?>) described).get("mail")).asString().contains("used=1", "calls=");
    }

    @Test
    void aMisspelledSettingOfItsOwnGuardKindStopsStartUp() {
        assertThatThrownBy(() -> SpringApplication.run(Shop.class, "--resilience.budgets.sms.cals=5"))
                .hasStackTraceContaining("Did you mean \"calls\"?");
    }

    @Test
    void sharingWithNoRedisLibraryNamesTheDependency() {
        assertThatThrownBy(() -> SpringApplication.run(Shop.class, "--resilience.rate-limits.orders.shared=true"))
                .hasStackTraceContaining("spring-boot-starter-data-redis");
    }

    @Test
    void aMisspelledEntryStopsStartUp() {
        assertThatThrownBy(() -> SpringApplication.run(Shop.class, "--resilience.rate-limits.ordrs.rate=1/s"))
                .hasStackTraceContaining("Did you mean \"orders\"?");
    }
}
