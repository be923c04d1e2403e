package dev.resilience;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackages;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaMember;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.domain.JavaType;
import com.tngtech.archunit.core.domain.properties.HasModifiers;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.resilience.internal.support.ArgumentValues;
import dev.resilience.internal.support.PrivateField;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ArchitectureTest {
    private static final JavaClasses STARTER = new ClassFileImporter().importPath("target/classes");

    private static final JavaClasses BOTH =
            new ClassFileImporter().importPaths("target/classes", "../resilience-core/target/classes");

    @Test
    void noPackagesFormACycle() {
        slices().matching("dev.resilience.(**)").should().beFreeOfCycles().check(BOTH);
    }

    @Test
    void theStarterReachesTheEngineOnlyThroughTheSpi() {
        noClasses()
                .should()
                .dependOnClassesThat()
                .resideInAPackage("dev.resilience.core.internal..")
                .check(STARTER);
    }

    @Test
    void noSignatureOfTheApiNamesAnInternalTypeOrOneOfTheSpi() {
        assertThat(typesInSignatures(resideOutsideOfPackages("..internal..", "..spi..")))
                .contains("dev.resilience.core.Priority")
                .noneMatch(name -> name.matches("dev\\.resilience.*\\.(internal|spi)\\..*"));
    }

    @Test
    void noSignatureOfTheSpiNamesAnInternalType() {
        assertThat(typesInSignatures(resideInAPackage("..spi..")))
                .contains("dev.resilience.core.spi.Call")
                .noneMatch(name -> name.contains(".internal."));
    }

    /** {@link ArgumentValues} reads the application's own objects, by no name. {@code DefaultMethods} reads no field. */
    @Test
    void onlyPrivateFieldReadsOrWritesAFieldByReflection() {
        String fieldAccess = String.join(
                "|",
                "java.lang.reflect.Field.(get|set)(Boolean|Byte|Char|Short|Int|Long|Float|Double)?",
                "java.lang.invoke.MethodHandles.privateLookupIn",
                "java.lang.invoke.MethodHandles.Lookup.unreflect(Getter|Setter|VarHandle)",
                "org.springframework..*ReflectionUtils.(getField|setField|shallowCopyFieldState)",
                "org.springframework..*DirectFieldAccess.*");
        noClasses()
                .that()
                .doNotBelongToAnyOf(PrivateField.class, ArgumentValues.class)
                .and()
                .doNotHaveSimpleName("DefaultMethods")
                .should()
                .accessTargetWhere(DescribedPredicate.describe(
                        "a field is accessed by reflection",
                        access -> (access.getTargetOwner().getName() + "." + access.getName()).matches(fieldAccess)))
                .because("PrivateField reports at start-up what no longer works when a field is gone")
                .check(STARTER);
    }

    private static List<String> typesInSignatures(DescribedPredicate<JavaClass> where) {
        return BOTH.that(where).stream()
                .filter(ArchitectureTest::isVisible)
                .flatMap(type -> Stream.concat(
                        Stream.concat(type.getSuperclass().stream(), type.getInterfaces().stream())
                                .map(JavaType::getAllInvolvedRawTypes),
                        type.getMembers().stream()
                                .filter(ArchitectureTest::isVisible)
                                .map(JavaMember::getAllInvolvedRawTypes)))
                .flatMap(Set::stream)
                .map(JavaClass::getName)
                .distinct()
                .toList();
    }

    private static boolean isVisible(HasModifiers element) {
        return element.getModifiers().contains(JavaModifier.PUBLIC)
                || element.getModifiers().contains(JavaModifier.PROTECTED);
    }

    /** An application that lacks the library never loads those packages. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            org.springframework.security.. | security
            org.springframework.transaction.. | transaction
            java.sql.. | jdbc sql failures
            org.springframework.jdbc.. | jdbc
            org.apache.catalina.. | http.server
            org.apache.hc.. | httpclient feign
            org.eclipse.jetty.. | http.server httpclient
            jakarta.servlet.. | http.server http.servlet security actuator console
            org.springframework.data.. | redis
            io.lettuce.. | redis
            io.micrometer.tracing.. | observe
            org.springframework.web.servlet.. | http.servlet
            org.springframework.web.server.. | http.gateway http.webflux security actuator console
            org.springframework.web.. | http.. httpclient failures security actuator console feign cloud
            org.springframework.cloud.. | http.gateway cloud
            reactor.. | http.gateway http.server http.webflux httpclient context security overload r2dbc cache actuator console cloud kotlin
            feign.. | feign cloud
            kotlin.. | kotlin
            kotlinx.. | kotlin
            io.r2dbc.. | r2dbc failures
            com.baomidou.. | jdbc
            com.zaxxer.. | jdbc
            com.alibaba.druid.. | jdbc
            jakarta.persistence.. | transaction
            org.springframework.orm.. | transaction
            org.springframework.kafka.. | messaging
            org.springframework.amqp.. | messaging
            """)
    void anOptionalLibraryStaysInItsPackages(String library, String packages) {
        noClasses()
                .that()
                .resideOutsideOfPackages(Stream.of(packages.split(" "))
                        .map(each -> "dev.resilience.internal." + each)
                        .toArray(String[]::new))
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library)
                .check(STARTER);
    }
}
