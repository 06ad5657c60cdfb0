from django.urls import path
from oauth2_provider import views as toolkit

from workflow.oauth import views

# The toolkit finds its endpoints by these names.
app_name = "oauth2_provider"

urlpatterns = [
    path(
        ".well-known/oauth-authorization-server",
        toolkit.OAuthServerMetadataView.as_view(),
        name="oauth-server-metadata",
    ),
    path(".well-known/oauth-protected-resource", views.ResourceMetadata.as_view()),
    path(".well-known/oauth-protected-resource/mcp", views.ResourceMetadata.as_view()),
    path("oauth/authorize", views.Consent.as_view(), name="authorize"),
    path("oauth/token", toolkit.TokenView.as_view(), name="token"),
    path("oauth/revoke", toolkit.RevokeTokenView.as_view(), name="revoke-token"),
    path("oauth/register", views.Registration.as_view(), name="dcr-register"),
    path(
        "oauth/register/<str:client_id>", views.RegistrationRecord.as_view(), name="dcr-register-management"
    ),
]
