package com.example.clinic;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.resilience.annotation.Retry;
import dev.resilience.annotation.Timeout;
import dev.resilience.autoconfigure.ResilienceAutoConfiguration;
import dev.resilience.core.Resilience;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Profile;
import org.springframework.stereotype.Component;
import org.springframework.test.annotation.DirtiesContext.HierarchyMode;
import org.springframework.test.context.ActiveProfiles;
import org.springframework.test.context.TestContext;
import org.springframework.test.context.TestContextManager;
import org.springframework.test.context.TestPropertySource;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

/** Loads the contexts of an application's tests, as Spring's test framework does, once the application has a setting. */
class ExistingTestsTest {
    @Profile("!offline")
    static class Vets {
        @Timeout("1s")
        public void list() {}
    }

    @Retry(fallback = "none")
    interface Pharmacy {
        String stock();

        default String none() {
            return "none";
        }
    }

    @SpringBootConfiguration
    @AutoConfigurationPackage
    @ImportAutoConfiguration(ResilienceAutoConfiguration.class)
    @Import(Vets.class)
    static class Clinic {
        public static void main(String[] args) {
            SpringApplication.run(Clinic.class, args);
        }
    }

    @SpringBootConfiguration
    @ImportAutoConfiguration(ResilienceAutoConfiguration.class)
    static class SmallApplication {}

    @Configuration
    @ImportAutoConfiguration(ResilienceAutoConfiguration.class)
    static class SmallConfiguration {}

    /** Names its package only for the scan, which finds no bean. */
    @SpringBootConfiguration
    @ImportAutoConfiguration(ResilienceAutoConfiguration.class)
    @ComponentScan(value = "com.example.clinic", useDefaultFilters = false)
    static class Launcher {
        public static void main(String[] args) {
            SpringApplication.run(Launcher.class, args);
        }
    }

    @TestPropertySource(
            properties = {"resilience.timeouts.vets-list.duration=2s", "spring.main.web-application-type=none"})
    static class WithSetting {}

    @SpringBootTest(classes = SmallApplication.class)
    static class OwnApplication extends WithSetting {}

    @SpringBootTest(classes = SmallConfiguration.class)
    static class OwnConfiguration extends WithSetting {}

    @SpringBootTest(classes = SmallApplication.class, properties = "resilience.http.deny=user:mallory")
    static class WithoutTheResolver extends WithSetting {}

    @SpringBootTest(classes = Clinic.class)
    @ActiveProfiles("offline")
    static class WithAProfile extends WithSetting {}

    @SpringBootTest(classes = Launcher.class)
    static class WithAScannedPackage extends WithSetting {}

    @SpringBootTest(classes = Clinic.class)
    static class WithMocks extends WithSetting {
        @MockitoBean
        Vets vets;

        @MockitoBean
        Pharmacy pharmacy;
    }

    @ParameterizedTest
    @ValueSource(
            classes = {
                OwnApplication.class,
                OwnConfiguration.class,
                WithoutTheResolver.class,
                WithAProfile.class,
                WithAScannedPackage.class,
                WithMocks.class
            })
    void aTestThatLeavesBeansOutStillStarts(Class<?> test) {
        TestContext loaded = new TestContextManager(test).getTestContext();
        assertThat(loaded.getApplicationContext().getBean(Resilience.class)).isNotNull();
        loaded.markApplicationContextDirty(HierarchyMode.CURRENT_LEVEL);
    }

    static class Bookings {
        @Timeout(value = "10s", fallback = "${bookings.fallback}")
        public String book() {
            throw new IllegalStateException("down");
        }
    }

    @Component("waitingList")
    @Profile("!offline")
    static class WaitingList {
        String book() {
            return "waiting";
        }
    }

    @Configuration
    @Profile("!offline")
    static class Reception {
        @Bean
        WaitingList callBacks() {
            return new WaitingList();
        }
    }

    @SpringBootTest(
            classes = {SmallApplication.class, Bookings.class},
            properties = "bookings.fallback=other#book")
    static class WithoutTheFallback extends WithSetting {}

    @SpringBootTest(
            classes = {Clinic.class, Bookings.class},
            properties = "bookings.fallback=waitingList#book")
    @ActiveProfiles("offline")
    static class WithoutTheComponent extends WithSetting {}

    @SpringBootTest(
            classes = {Clinic.class, Bookings.class},
            properties = "bookings.fallback=callBacks#book")
    @ActiveProfiles("offline")
    static class WithoutTheBeanMethod extends WithSetting {}

    @ParameterizedTest
    @ValueSource(classes = {WithoutTheFallback.class, WithoutTheComponent.class, WithoutTheBeanMethod.class})
    void aTestThatLeavesAFallbacksBeanOutGetsTheMethodsOwnError(Class<?> test) {
        TestContext loaded = new TestContextManager(test).getTestContext();
        assertThatThrownBy(loaded.getApplicationContext().getBean(Bookings.class)::book)
                .hasMessage("down");
        loaded.markApplicationContextDirty(HierarchyMode.CURRENT_LEVEL);
    }

    @SpringBootTest(
            classes = {Clinic.class, Bookings.class},
            properties = "bookings.fallback=waitinglist#book")
    static class MisspelledFallback extends WithSetting {}

    @Test
    void aTypoInAFallbacksBeanStopsATestOfTheWholeApplication() {
        assertThatThrownBy(new TestContextManager(MisspelledFallback.class).getTestContext()::getApplicationContext)
                .rootCause()
                .hasMessageContaining("there is no bean \"waitinglist\"");
    }

    @SpringBootTest(classes = Clinic.class, properties = "resilience.timeouts.vet-list.duration=2s")
    static class Misspelled extends WithSetting {}

    static class MisspelledWithAMock extends Misspelled {
        @MockitoBean
        Vets vets;
    }

    @ParameterizedTest
    @ValueSource(classes = {Misspelled.class, MisspelledWithAMock.class})
    void aTypoStopsATestOfTheWholeApplication(Class<?> test) {
        assertThatThrownBy(new TestContextManager(test).getTestContext()::getApplicationContext)
                .rootCause()
                .hasMessageContainingAll("resilience.timeouts.vet-list", "Did you mean \"vets-list\"?");
    }

    @Test
    void outsideATestAnUnusedEntryStopsAnyApplication() {
        assertThatThrownBy(new SpringApplicationBuilder(SmallApplication.class)
                        .web(WebApplicationType.NONE)
                        .properties("resilience.timeouts.vets-list.duration=2s")::run)
                .hasMessageContaining("nothing uses this name");
    }
}
